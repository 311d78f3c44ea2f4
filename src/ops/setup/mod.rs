//! What `init` proposes: the memory files on this machine, the patterns that watch them, a model, the user unit
//! and the hosts' hooks. And how `uninstall` takes them away.

pub mod configuration;
pub mod git;
pub mod hosts;
pub mod offers;
pub mod reload;
pub mod removal;
pub mod search;
pub mod systemd;
pub mod table;
pub mod uninstall;
pub mod unit;
