//! Stands in for the programs around forge-mcp on Windows. Its arguments choose which.
//!
//! | Arguments | Stands in for |
//! |---|---|
//! | `--remote-debugging-io-pipes=…` | Chrome. It passes its pipes to the loopback port of `--bridge`, and back |
//! | `--lifeline=PORT` | Chrome's child, which holds a connection to that port for as long as it lives |
//! | `--scan FILE` | A virus scanner, which keeps a file from being replaced until its own standard input ends |
//! | `--client PATH PROGRAM …` | A client on the MCP SDK 1.x, which starts a program with few variables and this `PATH` |
//! | `--access PIPE` | An administrator, who prints a pipe's access list |

#[cfg(windows)]
#[expect(unsafe_code, reason = "the handles are inherited, and no crate reads an access list")]
mod windows {
    use std::{
        env,
        fs::File,
        io,
        net::TcpStream,
        os::windows::{
            fs::OpenOptionsExt,
            io::{AsRawHandle, FromRawHandle},
        },
        process::Command,
        ptr, slice, thread,
    };

    use windows_sys::Win32::Security::{
        Authorization::{ConvertSecurityDescriptorToStringSecurityDescriptorW, SDDL_REVISION_1},
        DACL_SECURITY_INFORMATION, GetKernelObjectSecurity,
    };

    const SHARE_READ_AND_WRITE: u32 = 3;
    const SDK_VARIABLES: [&str; 9] = [
        "APPDATA",
        "FORGE_HOME",
        "LOCALAPPDATA",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE",
    ];

    pub fn run() -> io::Result<()> {
        let words: Vec<String> = env::args().skip(1).collect();
        match &Vec::from_iter(words.iter().map(String::as_str))[..] {
            ["--scan", file] => scan(file),
            ["--client", path, program, arguments @ ..] => client(path, program, arguments),
            ["--access", pipe] => print_access(pipe),
            _ => browser(),
        }
    }

    fn browser() -> io::Result<()> {
        let value = |flag: &str| env::args().find_map(|word| Some(word.strip_prefix(flag)?.to_owned()));
        let connect = |flag| TcpStream::connect(format!("127.0.0.1:{}", value(flag).unwrap()));
        let Some(pipes) = value("--remote-debugging-io-pipes=") else {
            return io::copy(&mut connect("--lifeline=")?, &mut io::sink()).map(drop);
        };
        if value("--do-not-de-elevate").and(value("--edge-skip-compat-layer-relaunch")).is_none() {
            return Err(io::Error::other("a browser may start itself anew here, without its pipes"));
        }
        Command::new(env::current_exe()?).arg(format!("--lifeline={}", value("--lifeline=").unwrap())).spawn()?;

        // SAFETY: the parent has opened these handles for us.
        let open =
            |handle: &str| unsafe { File::from_raw_handle(ptr::without_provenance_mut(handle.parse().unwrap())) };
        let (mut input, mut output) = pipes.split_once(',').map(|(input, output)| (open(input), open(output))).unwrap();
        let mut bridge = connect("--bridge=")?;
        let mut replies = bridge.try_clone()?;
        thread::spawn(move || io::copy(&mut replies, &mut output));
        io::copy(&mut input, &mut bridge).map(drop)
    }

    fn scan(file: &str) -> io::Result<()> {
        let _held = File::options().read(true).share_mode(SHARE_READ_AND_WRITE).open(file)?;
        println!("open");
        io::copy(&mut io::stdin(), &mut io::sink()).map(drop)
    }

    fn client(path: &str, program: &str, arguments: &[&str]) -> io::Result<()> {
        // Wine needs its own variables to start a process.
        let is_passed = |name: &str| SDK_VARIABLES.contains(&&*name.to_uppercase()) || name.starts_with("WINE");
        let passed = env::vars().filter(|(name, _)| is_passed(name));
        let status = Command::new(program).args(arguments).env_clear().envs(passed).env("PATH", path).status()?;
        std::process::exit(status.code().unwrap_or(1))
    }

    fn print_access(pipe: &str) -> io::Result<()> {
        let pipe = File::options().read(true).write(true).open(pipe)?;
        let mut buffer = [0usize; 128];
        let descriptor = buffer.as_mut_ptr().cast();
        let (what, mut length, mut text) = (DACL_SECURITY_INFORMATION, size_of_val(&buffer) as u32, ptr::null_mut());
        // SAFETY: the pipe is open, the buffer has that length, and the text has the length that comes back.
        unsafe {
            if GetKernelObjectSecurity(pipe.as_raw_handle(), what, descriptor, length, &raw mut length) == 0
                || ConvertSecurityDescriptorToStringSecurityDescriptorW(
                    descriptor,
                    SDDL_REVISION_1,
                    what,
                    &raw mut text,
                    &raw mut length,
                ) == 0
            {
                return Err(io::Error::last_os_error());
            }
            println!(
                "{}",
                String::from_utf16_lossy(slice::from_raw_parts(text, length as usize)).trim_end_matches('\0')
            );
        }
        Ok(())
    }
}

#[cfg(windows)]
fn main() -> std::io::Result<()> {
    windows::run()
}

#[cfg(not(windows))]
fn main() -> Result<(), &'static str> {
    Err("this program is for Windows")
}
