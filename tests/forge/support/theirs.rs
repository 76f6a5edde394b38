use std::{
    fs, io,
    net::{Shutdown, TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;

use super::{World, until};

/// Somebody else's browser, behind a relay whose connections can be cut.
pub struct Theirs {
    process: Child,
    pub endpoint: String,
    connections: Arc<Mutex<Vec<TcpStream>>>,
}

impl Theirs {
    pub fn start(world: &World, url: &str) -> Self {
        let program = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
        let profile = tempfile::tempdir_in(&world.workspace).unwrap().keep();
        let mut command = Command::new(program);
        command.args([
            "--headless",
            "--no-sandbox",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
        ]);
        command.args(["--remote-debugging-port=0", &format!("--user-data-dir={}", profile.display()), url]);
        let process =
            command.env("TMPDIR", &world.workspace).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let port: u16 = until("its port", || {
            fs::read_to_string(profile.join("DevToolsActivePort")).ok()?.split_once('\n')?.0.parse().ok()
        });
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let connections = Arc::<Mutex<Vec<TcpStream>>>::default();
        let theirs = Self {
            process,
            endpoint: format!("http://{}", listener.local_addr().unwrap()),
            connections: connections.clone(),
        };
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Ok(far) = TcpStream::connect(("127.0.0.1", port)) else { break };
                for (mut from, mut to) in [(&near, &far), (&far, &near)]
                    .map(|(from, to)| (from.try_clone().unwrap(), to.try_clone().unwrap()))
                {
                    thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                }
                connections.lock().push(near);
            }
        });
        theirs
    }

    pub fn cut_connections(&self) {
        self.connections.lock().drain(..).for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
    }
}

impl Drop for Theirs {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_child(&self.process),
            rustix::process::Signal::TERM,
        );
        let _ = self.process.wait();
    }
}
