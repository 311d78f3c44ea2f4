//! What every engine is asked and what it answers, and how the answer is written in a file. Pure.

mod body;
mod brief;
mod kept;
mod notes;

pub use body::{SUBJECT_JOINT, fit, most_that_fit, parse, render, scope_tag};
pub use brief::{Brief, Bullet, Draft, Passage, Room, addresses_a_model};
pub use kept::divide;
pub use notes::{as_list_item, as_notes, render_flat};
