//! The variables that say whose certificates an endpoint or a Grid may show.

use std::{env, path::Path};

use browser_driver::Trust;

use super::{files::expand, variable};

/// Reads the trusted certificates for the daemon's settings, since it does not inherit the client's environment.
pub fn from_variables(workspace: &Path) -> Trust {
    let file = |name| variable(name).map(|path| expand(path.as_ref(), workspace));
    let folders = variable("SSL_CERT_DIR").unwrap_or_default();
    let folders = env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty());
    Trust {
        store: folders.map(|folder| expand(&folder, workspace)).chain(file("SSL_CERT_FILE")).collect(),
        extra: file("NODE_EXTRA_CA_CERTS"),
        unchecked: variable("NODE_TLS_REJECT_UNAUTHORIZED").is_some_and(|value| value == "0"),
    }
}
