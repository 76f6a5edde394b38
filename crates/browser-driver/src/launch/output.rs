//! The end of a browser's stdout and stderr, for the error message of a failed launch.

use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::{Child, ChildStderr, ChildStdout},
};

const KEPT_BYTES: usize = 4000;

pub(super) struct Output {
    out: Tail<ChildStdout>,
    err: Tail<ChildStderr>,
}

struct Tail<Stream> {
    stream: Stream,
    kept: Vec<u8>,
}

impl Output {
    pub fn of(child: &mut Child) -> Self {
        Self {
            out: Tail { stream: child.stdout.take().expect("stdout is piped"), kept: Vec::new() },
            err: Tail { stream: child.stderr.take().expect("stderr is piped"), kept: Vec::new() },
        }
    }

    /// Reads until both streams end. Nothing is lost if it is cancelled.
    pub async fn read(&mut self) {
        tokio::join!(self.out.read(), self.err.read());
    }

    /// What was kept, each line marked with its stream.
    pub fn lines(&self, pid: u32) -> Vec<String> {
        let marked = |(name, kept): (&str, &Vec<u8>)| {
            String::from_utf8_lossy(kept).lines().map(|line| format!("[pid={pid}][{name}] {line}")).collect::<Vec<_>>()
        };
        [("out", &self.out.kept), ("err", &self.err.kept)].into_iter().flat_map(marked).collect()
    }
}

impl<Stream: AsyncRead + Unpin> Tail<Stream> {
    async fn read(&mut self) {
        while self.stream.read_buf(&mut self.kept).await.is_ok_and(|count| count > 0) {
            self.kept.drain(..self.kept.len().saturating_sub(KEPT_BYTES));
        }
    }
}
