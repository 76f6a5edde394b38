//! Whose a process is, and which process is on a socket.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    os::windows::io::AsRawHandle,
    ptr, slice,
};

use windows_sys::Win32::{
    Foundation::ERROR_INSUFFICIENT_BUFFER,
    NetworkManagement::IpHelper::{
        GetExtendedTcpTable, MIB_TCP6ROW_OWNER_PID, MIB_TCPROW_OWNER_PID, TCP_TABLE_OWNER_PID_CONNECTIONS,
    },
    Networking::WinSock::{AF_INET, AF_INET6},
    Security::{EqualSid, GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser},
    System::Threading::{OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION},
};

use super::{check, owned, process::open, table::parents};
use crate::{User, lineage::root_of};

/// Room for a `TOKEN_USER` and the longest id of a user after it, aligned for the pointer in it.
type UserBuffer = Box<[usize; 32]>;

pub(super) fn user_of(pid: u32) -> io::Result<UserBuffer> {
    let process = open(pid, PROCESS_QUERY_LIMITED_INFORMATION)?;
    let mut user: UserBuffer = Box::default();
    let mut token = ptr::null_mut();
    let mut length = size_of_val(&*user) as u32;
    // SAFETY: the handles are open, the token is ours to close, and the buffer has that length.
    unsafe {
        check(OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &raw mut token))?;
        let token = owned(token)?;
        check(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            user.as_mut_ptr().cast(),
            length,
            &raw mut length,
        ))?;
    }
    Ok(user)
}

pub(super) fn is_this_users(pid: u32) -> bool {
    let (Ok(ours), Ok(theirs)) = (user_of(std::process::id()), user_of(pid)) else { return false };
    // SAFETY: each buffer starts with a `TOKEN_USER`, whose pointer leads into that buffer.
    unsafe {
        let [ours, theirs] = [&ours, &theirs].map(|user| (*user.as_ptr().cast::<TOKEN_USER>()).User.Sid);
        EqualSid(ours, theirs) != 0
    }
}

/// # Safety
///
/// `Row` is the row of that family's table.
unsafe fn connections<Row: Copy>(family: u16) -> io::Result<Vec<Row>> {
    let mut words = vec![0u32; 1024];
    loop {
        let mut size = size_of_val(&words[..]) as u32;
        let table = words.as_mut_ptr().cast();
        // SAFETY: the buffer has that size.
        match unsafe { GetExtendedTcpTable(table, &raw mut size, 0, family.into(), TCP_TABLE_OWNER_PID_CONNECTIONS, 0) }
        {
            // SAFETY: the table is a count and then that many rows, which are made of such words.
            0 => return Ok(unsafe { slice::from_raw_parts(words[1..].as_ptr().cast(), words[0] as usize) }.to_vec()),
            ERROR_INSUFFICIENT_BUFFER => words.resize(size as usize / 2, 0),
            code => return Err(io::Error::from_raw_os_error(code.cast_signed())),
        }
    }
}

pub(crate) fn socket_of(theirs: SocketAddr, ours: SocketAddr) -> io::Result<Option<(User, Holder)>> {
    let end = |address: IpAddr, port: u32| SocketAddr::new(address.to_canonical(), u16::from_be(port as u16));
    // SAFETY: each row type is its family's.
    let (four, six) =
        unsafe { (connections::<MIB_TCPROW_OWNER_PID>(AF_INET)?, connections::<MIB_TCP6ROW_OWNER_PID>(AF_INET6)) };
    let four = four.into_iter().map(|row| {
        let [local, remote] = [row.dwLocalAddr, row.dwRemoteAddr].map(|address| address.to_ne_bytes().into());
        ([end(local, row.dwLocalPort), end(remote, row.dwRemotePort)], row.dwOwningPid)
    });
    // A system without IPv6 has no table for it.
    let six = six.into_iter().flatten().map(|row| {
        (
            [end(row.ucLocalAddr.into(), row.dwLocalPort), end(row.ucRemoteAddr.into(), row.dwRemotePort)],
            row.dwOwningPid,
        )
    });
    let wanted = [theirs, ours].map(|address| SocketAddr::new(address.ip().to_canonical(), address.port()));
    let pid = four.chain(six).find_map(|(ends, pid)| (ends == wanted && pid != 0).then_some(pid));
    Ok(pid.map(|pid| (if is_this_users(pid) { User::This } else { User::Other }, Holder(pid))))
}

pub(crate) struct Holder(u32);

impl Holder {
    pub fn process(&self) -> Option<u32> {
        Some(self.0)
    }

    pub fn is_under(&self, leaders: &[u32]) -> bool {
        root_of(self.0, leaders, &parents()).is_some()
    }
}
