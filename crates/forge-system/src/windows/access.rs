//! Who may open our named pipes.

use std::{ffi::c_void, io, ptr, slice};

use windows_sys::Win32::{
    Foundation::LocalFree,
    Security::{
        Authorization::{
            ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
        },
        SECURITY_ATTRIBUTES, TOKEN_USER,
    },
};

use super::{check, peers::user_of};

/// A security descriptor that admits this user, elevated or not, and nobody else.
///
/// By default the pipe of an elevated process belongs to the administrators, and its own user's ordinary processes
/// cannot write to it.
pub(super) struct ThisUserOnly(*mut c_void);

impl ThisUserOnly {
    pub fn new() -> io::Result<Self> {
        let text: Vec<u16> = format!("D:P(A;;GA;;;{})\0", own_sid()?).encode_utf16().collect();
        let mut descriptor = ptr::null_mut();
        // SAFETY: the text ends with a null, and the descriptor is ours to free.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &raw mut descriptor,
                ptr::null_mut(),
            )
        })?;
        Ok(Self(descriptor))
    }

    /// Returns attributes that point into `self`, and must not outlive it.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0, bInheritHandle: 0 }
    }
}

impl Drop for ThisUserOnly {
    fn drop(&mut self) {
        // SAFETY: the system has allocated it for us.
        unsafe { LocalFree(self.0) };
    }
}

/// This user's id, such as `S-1-5-21-…`.
fn own_sid() -> io::Result<String> {
    let user = user_of(std::process::id())?;
    let mut text = ptr::null_mut();
    // SAFETY: the buffer starts with a `TOKEN_USER`. The text ends with a null, and is ours to free.
    unsafe {
        check(ConvertSidToStringSidW((*user.as_ptr().cast::<TOKEN_USER>()).User.Sid, &raw mut text))?;
        let length = (0..).take_while(|index| *text.add(*index) != 0).count();
        let sid = String::from_utf16_lossy(slice::from_raw_parts(text, length));
        LocalFree(text.cast());
        Ok(sid)
    }
}
