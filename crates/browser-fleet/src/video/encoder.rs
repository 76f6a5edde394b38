//! One ffmpeg process, which turns JPEG pictures into a video file.
//!
//! Pictures go to it in IVF, the simplest container with timestamps, so a page that stands still sends it next to
//! nothing. It finishes the file when its input ends, which also happens if this process dies.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use browser_driver::Size;
use tokio::{
    io::AsyncWriteExt,
    process::{Child, Command},
};

use super::VideoFormat;
use crate::{Error, Settings, error::Result};

/// How long ffmpeg may take to accept a picture, and to finish the file.
const LIMIT: Duration = Duration::from_secs(30);
const QUOTED_LOG_BYTES: u64 = 2000;

/// The caller's ffmpeg.
#[derive(Clone)]
pub(super) struct Ffmpeg {
    program: PathBuf,
    environment: BTreeMap<String, String>,
}

pub(super) struct Encoder {
    process: Child,
    log: File,
}

impl Ffmpeg {
    pub fn find(settings: &Settings) -> Result<Self> {
        let program = forge_system::find_program("ffmpeg", &settings.environment, &settings.workspace).ok_or_else(|| {
            Error::refused(
                "Video needs ffmpeg, which is not on the PATH. Install it (on Debian or Ubuntu: apt-get install ffmpeg), and call again.",
            )
        })?;
        Ok(Self { program, environment: settings.environment.clone() })
    }

    /// Starts a video that takes pictures.
    pub async fn encoder(&self, file: &Path, size: Size, fps: u32) -> io::Result<Encoder> {
        let input = ["-probesize", "32", "-analyzeduration", "0", "-fpsprobesize", "0", "-f", "ivf", "-i", "pipe:0"];
        let mut encoder = self.spawn(&input, file, size, fps).await?;
        // Signature, version, header length, codec, a size that the pictures overrule, the time base, and no length.
        let header: [&[u8]; 6] =
            [b"DKIF\0\0\x20\0", b"MJPG", &[0; 4], &fps.to_le_bytes(), &1u32.to_le_bytes(), &[0; 8]];
        encoder.write(&header.concat()).await?;
        Ok(encoder)
    }

    /// Makes a second of white, for a tab that never showed anything.
    pub async fn blank(&self, file: &Path, size: Size, fps: u32) -> io::Result<()> {
        let source = format!("color=white:size={}x{}:duration=1", size.width, size.height);
        self.spawn(&["-f", "lavfi", "-i", &source], file, size, fps).await?.finish().await
    }

    /// What `ffmpeg -encoders` prints.
    async fn list_encoders(&self) -> io::Result<String> {
        let mut command = Command::new(&self.program);
        forge_system::set_apart(command.as_std_mut());
        command.arg("-encoders").env_clear().envs(&self.environment).stdin(Stdio::null()).kill_on_drop(true);
        let listed = tokio::time::timeout(LIMIT, command.output()).await??;
        Ok(String::from_utf8_lossy(&listed.stdout).into_owned())
    }

    async fn spawn(&self, input: &[&str], file: &Path, Size { width, height }: Size, fps: u32) -> io::Result<Encoder> {
        let format = VideoFormat::of(file).unwrap_or_default();
        let encoders = if format == VideoFormat::Mp4 { self.list_encoders().await? } else { String::new() };
        let log = tempfile::tempfile()?;
        let filters = format!(
            "scale={width}:{height}:force_original_aspect_ratio=decrease:out_range=tv,format=yuv420p,pad={width}:{height}:-1:-1:gray,setsar=1,fps={fps}"
        );
        let mut output = std::ffi::OsString::from("file:");
        output.push(file);
        let mut command = Command::new(&self.program);
        // Ctrl-C at a standalone server's terminal must not cut the file short.
        forge_system::set_apart(command.as_std_mut());
        let process = command
            .args(["-loglevel", "error", "-nostdin", "-y"])
            .args(input)
            .args(["-vf", &filters, "-threads", "1"])
            .args(format.options(&encoders).split(' '))
            .arg(output)
            .env_clear()
            .envs(&self.environment)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(log.try_clone()?)
            .spawn()?;
        Ok(Encoder { process, log })
    }
}

impl Encoder {
    /// Shows `jpeg` from the frame of that number on.
    pub async fn show(&mut self, frame: u64, jpeg: &[u8]) -> io::Result<()> {
        self.write(&[&(jpeg.len() as u32).to_le_bytes()[..], &frame.to_le_bytes(), jpeg].concat()).await
    }

    async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let input = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        match tokio::time::timeout(LIMIT, input.write_all(bytes)).await {
            Ok(Ok(())) => Ok(()),
            // Why it stopped reading is in its log.
            _ => self.finish().await.and(Err(io::Error::other("ffmpeg stopped taking pictures"))),
        }
    }

    pub async fn finish(&mut self) -> io::Result<()> {
        drop(self.process.stdin.take());
        let Ok(status) = tokio::time::timeout(LIMIT, self.process.wait()).await else {
            self.process.kill().await?;
            return Err(io::Error::other(format!("ffmpeg did not finish within {} s", LIMIT.as_secs())));
        };
        let status = status?;
        if status.success() {
            return Ok(());
        }
        let mut said = Vec::new();
        self.log.rewind()?;
        (&self.log).take(QUOTED_LOG_BYTES).read_to_end(&mut said)?;
        Err(io::Error::other(format!("ffmpeg failed ({status}): {}", String::from_utf8_lossy(&said).trim())))
    }
}
