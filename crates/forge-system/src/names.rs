//! Names that become files.

use crate::System;

/// Windows takes these for devices in any folder, whatever follows the first dot.
const DEVICES: [&str; 6] = ["aux", "con", "conin$", "conout$", "nul", "prn"];
const NUMBERED_DEVICES: [&str; 2] = ["com", "lpt"];
/// The escape character, which no name of a profile or a session contains.
const ESCAPE: char = '%';

impl System {
    /// Whether a file of this name would be an ordinary one, and have that name.
    pub fn is_plain_name(self, name: &str) -> bool {
        if self != Self::Windows {
            return true;
        }
        let stem = name.split('.').next().unwrap_or_default().trim_end().to_lowercase();
        let is_digit = |rest: &str| rest.chars().count() == 1 && "0123456789¹²³".contains(rest);
        let is_numbered = NUMBERED_DEVICES.iter().filter_map(|device| stem.strip_prefix(device)).any(is_digit);
        // A colon names a further stream of a file.
        !is_numbered && !DEVICES.contains(&stem.as_str()) && !name.ends_with(['.', ' ']) && !name.contains(':')
    }

    /// Returns `name`, escaped if this system would not take it as a plain file name. `name` holds no colon.
    pub fn plain_name(self, name: &str) -> String {
        if self.is_plain_name(name) {
            name.to_owned()
        } else {
            format!("{ESCAPE}{}", name.trim_end_matches(['.', ' ']))
        }
    }

    /// The name of the folder of a profile. Where disks ignore case, two spellings are one folder, and so get one name.
    pub fn folder_name(self, profile: &str) -> String {
        if self == Self::Linux { profile.to_owned() } else { self.plain_name(&profile.to_lowercase()) }
    }

    /// The profile whose folder has this name.
    pub fn profile_in(self, folder: &str) -> &str {
        folder.strip_prefix(ESCAPE).filter(|_| self == Self::Windows).unwrap_or(folder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn devices_and_trailing_dots_are_not_plain_on_windows() {
        for name in ["CON", "nul.txt", "Com1.tar.gz", "lpt²", "aux .json", "report.", "a:b"] {
            assert!(!System::Windows.is_plain_name(name) && System::Linux.is_plain_name(name), "{name}");
        }
        for name in ["console", "com10", "com", ".con", "a.nul"] {
            assert!(System::Windows.is_plain_name(name), "{name}");
        }
        assert_eq!(["NUL.csv", "report."].map(|name| System::Windows.plain_name(name)), ["%NUL.csv", "%report"]);
    }

    #[test]
    fn two_spellings_of_a_profile_are_one_folder_where_disks_ignore_case() {
        assert_eq!(
            [System::Linux, System::MacOs, System::Windows].map(|it| it.folder_name("Con")),
            ["Con", "con", "%con"]
        );
        assert_eq!(System::Windows.profile_in("%con"), "con");
    }
}
