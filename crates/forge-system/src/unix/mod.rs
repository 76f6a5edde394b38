//! Linux and macOS. They differ in who tells of processes and sockets: `/proc`, or `ps` and `lsof`.

pub(crate) mod files;
pub(crate) mod ipc;
pub(crate) mod own;
pub(crate) mod process;
pub(crate) mod profile;

#[cfg(any(test, not(target_os = "linux")))]
pub(crate) mod asked;
#[cfg(target_os = "linux")]
pub(crate) mod procfs;

#[cfg(not(target_os = "linux"))]
pub(crate) use self::{asked as peers, asked as table};
#[cfg(target_os = "linux")]
pub(crate) use self::{procfs as peers, procfs as table};

use crate::User;

fn user_of(id: u32) -> User {
    match id {
        _ if id == rustix::process::geteuid().as_raw() => User::This,
        0 => User::Root,
        _ => User::Other,
    }
}
