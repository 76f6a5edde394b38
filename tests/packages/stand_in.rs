//! Stands in for Chrome on Windows. It passes what comes over its pipes to the loopback port of `--bridge`, and back.
//!
//! Like a browser it has a child. That holds a connection to the port of `--lifeline` for as long as it lives.

#[cfg(windows)]
#[expect(unsafe_code, reason = "the handles are inherited")]
fn main() -> std::io::Result<()> {
    use std::{env, fs::File, io, net::TcpStream, os::windows::io::FromRawHandle, process::Command, ptr, thread};

    let value = |flag: &str| env::args().find_map(|word| Some(word.strip_prefix(flag)?.to_owned()));
    let connect = |flag| TcpStream::connect(format!("127.0.0.1:{}", value(flag).unwrap()));
    let Some(pipes) = value("--remote-debugging-io-pipes=") else {
        return io::copy(&mut connect("--lifeline=")?, &mut io::sink()).map(drop);
    };
    Command::new(env::current_exe()?).arg(format!("--lifeline={}", value("--lifeline=").unwrap())).spawn()?;

    // SAFETY: the parent has opened these handles for us.
    let open = |handle: &str| unsafe { File::from_raw_handle(ptr::without_provenance_mut(handle.parse().unwrap())) };
    let (mut input, mut output) = pipes.split_once(',').map(|(input, output)| (open(input), open(output))).unwrap();
    let mut bridge = connect("--bridge=")?;
    let mut replies = bridge.try_clone()?;
    thread::spawn(move || io::copy(&mut replies, &mut output));
    io::copy(&mut input, &mut bridge).map(drop)
}

#[cfg(not(windows))]
fn main() -> Result<(), &'static str> {
    Err("this program is for Windows")
}
