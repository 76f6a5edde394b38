//! The names of fields, headers and query parameters that hold credentials.

/// A field whose name contains one of these words holds a secret.
const SECRET_WORDS: [&str; 7] = ["password", "passwd", "passphrase", "apikey", "csrf", "cvv", "cvc"];
/// These count only at the end of a name: `accessToken` is a secret, and `tokenAmount` is not.
const SECRET_ENDINGS: [&str; 3] = ["secret", "secretkey", "token"];
const LOGIN_ENDINGS: [&str; 9] =
    ["authorization", "auth", "session", "sessionid", "signature", "credential", "jwt", "otp", "accesskey"];

fn plain(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().to_lowercase().replace(['_', '-', ']'], "")
}

/// True if a field of this name holds a secret that a person need not see to approve a write.
pub(crate) fn names_secret(name: &str) -> bool {
    let name = plain(name);
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || ["pass", "pwd", "pw", "pin"].contains(&&*name)
}

/// True if a field of this name holds a secret, or anything else that signs a person in.
pub(crate) fn names_credential(name: &str) -> bool {
    let key = plain(name);
    names_secret(name) || key.contains("xsrf") || LOGIN_ENDINGS.iter().any(|ending| key.ends_with(ending))
}
