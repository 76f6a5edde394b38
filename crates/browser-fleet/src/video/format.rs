//! The formats of video files, and ffmpeg's options for each.

use std::path::Path;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum VideoFormat {
    #[default]
    Webm,
    Mp4,
}

const VP8: &str = "-c:v libvpx -deadline realtime -cpu-used 8 -crf 8 -b:v 2M -qmax 40 -flush_packets 1 -f webm";
/// The encoders for MP4, best first, each with its options. Upstream's is AV1, and every build of ffmpeg has the last.
const MP4_ENCODERS: [(&str, &str); 3] = [
    ("libaom-av1", "-usage realtime -cpu-used 8 -lag-in-frames 0 -crf 24 -b:v 0"),
    ("libx264", "-preset ultrafast -crf 20"),
    ("mpeg4", "-q:v 3"),
];

impl VideoFormat {
    pub fn of(file: &Path) -> Option<Self> {
        let extension = file.extension()?;
        [Self::Webm, Self::Mp4].into_iter().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Webm => "webm",
            Self::Mp4 => "mp4",
        }
    }

    /// The output options, with spaces between them. `encoders` is what `ffmpeg -encoders` prints, and only MP4 needs it.
    pub(super) fn options(self, encoders: &str) -> String {
        if self == Self::Webm {
            return VP8.to_owned();
        }
        let is_listed = |name: &str| encoders.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
        let [.., fallback] = MP4_ENCODERS;
        let (name, options) = MP4_ENCODERS.into_iter().find(|(name, _)| is_listed(name)).unwrap_or(fallback);
        format!("-c:v {name} {options} -f mp4")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mp4_takes_the_best_encoder_that_ffmpeg_has() {
        let with_h264 = " V....D libx264   H.264\n V..... libsvtav1   not libaom-av1";
        assert!(VideoFormat::Mp4.options(with_h264).starts_with("-c:v libx264 "));
        assert!(VideoFormat::Mp4.options("").starts_with("-c:v mpeg4 "));
    }
}
