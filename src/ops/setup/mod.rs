//! What `init` proposes: the memory files on this machine, the patterns that watch them, a model and the user unit.
//! And how `uninstall` takes the service away.

pub mod configuration;
pub mod git;
pub mod offers;
pub mod reload;
pub mod search;
pub mod systemd;
pub mod table;
pub mod uninstall;
pub mod unit;
