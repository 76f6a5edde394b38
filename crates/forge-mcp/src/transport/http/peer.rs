//! Who is at the other end of a loopback connection. TCP does not say, so the system is asked.

use std::{io, net::SocketAddr, sync::Arc};

use forge_system::{Caller, User};
use tokio::{net::TcpStream, sync::OnceCell, task::spawn_blocking};

/// The far end of one TCP connection.
#[derive(Clone)]
pub(super) struct Peer {
    /// The peer's address, and ours.
    ends: Option<(SocketAddr, SocketAddr)>,
    caller: Arc<OnceCell<Option<Arc<Caller>>>>,
    process: Arc<OnceCell<Option<Process>>>,
}

/// A process of this user.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct Process(u32);

impl Process {
    pub fn is_running(self) -> bool {
        forge_system::is_running(self.0)
    }
}

impl Peer {
    pub fn of(stream: &TcpStream) -> Self {
        let ends = stream.peer_addr().ok().zip(stream.local_addr().ok());
        Self { ends, caller: Arc::default(), process: Arc::default() }
    }

    pub async fn is_this_user(&self) -> io::Result<bool> {
        Ok(self.own_caller().await?.is_some())
    }

    /// The process that holds the far end, if it is this user's and can be seen from here.
    pub async fn process(&self) -> Option<Process> {
        let find = || async {
            let caller = self.own_caller().await.ok()??;
            spawn_blocking(move || caller.process()).await.ok()?.map(Process)
        };
        *self.process.get_or_init(find).await
    }

    /// The caller, if it is this user. A failure to look, as when files run out, is not remembered.
    async fn own_caller(&self) -> io::Result<Option<Arc<Caller>>> {
        let Some((theirs, ours)) = self.ends.filter(|(theirs, _)| theirs.ip().is_loopback()) else { return Ok(None) };
        let find = || async move {
            let caller = spawn_blocking(move || Caller::of(theirs, ours)).await??;
            Ok(caller.filter(|caller| caller.user == User::This).map(Arc::new))
        };
        self.caller.get_or_try_init(find).await.cloned()
    }
}
