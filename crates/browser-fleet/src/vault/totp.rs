//! One-time codes (RFC 6238), from a base32 key or an `otpauth://` link.

use std::{ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use totp_rs::TOTP;
use url::Url;

use crate::{Error, error::Result};

const DIGITS: RangeInclusive<u64> = 6..=8;
const PERIOD_SECONDS: RangeInclusive<u64> = 1..=3600;
/// Many sites give out keys that are shorter than the RFC asks for.
const LEAST_KEY_BYTES: usize = 5;
/// A site may accept the current code and the two before it.
const ACCEPTED_CODES: u64 = 3;

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
enum Algorithm {
    Sha1,
    Sha256,
    Sha512,
}

/// How codes are made from a key. The default is what a site means when it gives only the key.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct TotpParameters {
    digits: u64,
    period: u64,
    algorithm: Algorithm,
}

impl Default for TotpParameters {
    fn default() -> Self {
        Self { digits: 6, period: 30, algorithm: Algorithm::Sha1 }
    }
}

impl TotpParameters {
    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// How long a site may accept a code.
    pub(super) fn lifetime(&self) -> Duration {
        Duration::from_secs(self.period.saturating_mul(ACCEPTED_CODES))
    }

    /// The codes that a site may accept at the Unix time `now`, the newest first.
    pub(super) fn codes(&self, key: &str, now: u64) -> Vec<String> {
        let Some(key) = decode(key) else { return Vec::new() };
        let algorithm = match self.algorithm {
            Algorithm::Sha1 => totp_rs::Algorithm::SHA1,
            Algorithm::Sha256 => totp_rs::Algorithm::SHA256,
            Algorithm::Sha512 => totp_rs::Algorithm::SHA512,
        };
        let generator = TOTP::new_unchecked(algorithm, self.digits as usize, 1, self.period, key);
        (0..ACCEPTED_CODES).map(|back| generator.generate(now.saturating_sub(back * self.period))).collect()
    }
}

fn decode(key: &str) -> Option<Vec<u8>> {
    totp_rs::Secret::Encoded(key.to_owned()).to_bytes().ok().filter(|bytes| bytes.len() >= LEAST_KEY_BYTES)
}

pub(super) fn is_link(value: &str) -> bool {
    value.trim_start().split_once(':').is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("otpauth"))
}

/// The key in a value that a user gave, with its parameters. No error quotes the value.
pub(super) fn parse(value: &str) -> Result<(String, TotpParameters)> {
    let (key, parameters) = if is_link(value) { parse_link(value)? } else { (value.into(), TotpParameters::default()) };
    // Sites show a key in small letters, and in groups.
    let key = key.replace(|it: char| it.is_whitespace() || "=-".contains(it), "").to_uppercase();
    if decode(&key).is_none() {
        return Err(Error::refused(
            "A one-time code needs a base32 key (letters, and the digits 2 to 7), or an otpauth:// link with one.",
        ));
    }
    Ok((key, parameters))
}

fn parse_link(link: &str) -> Result<(String, TotpParameters)> {
    let link = Url::parse(link.trim()).map_err(|error| Error::Refused(format!("The link is not valid: {error}.")))?;
    if !link.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp")) {
        return Err(Error::refused("Only time-based codes are supported, whose links start with otpauth://totp/."));
    }
    let mut key = String::new();
    let mut parameters = TotpParameters::default();
    for (name, value) in link.query_pairs().filter(|(_, value)| !value.is_empty()) {
        match name.to_lowercase().as_str() {
            "secret" => key = value.into_owned(),
            "digits" => parameters.digits = number("digits", &value, DIGITS)?,
            "period" => parameters.period = number("period", &value, PERIOD_SECONDS)?,
            "algorithm" => {
                parameters.algorithm = match value.to_uppercase().replace('-', "").as_str() {
                    "SHA1" => Algorithm::Sha1,
                    "SHA256" => Algorithm::Sha256,
                    "SHA512" => Algorithm::Sha512,
                    _ => return Err(Error::refused("The link's algorithm must be SHA1, SHA256 or SHA512.")),
                }
            }
            "encoder" => return Err(Error::refused("The link names an encoder. Only codes of digits are supported.")),
            _ => {}
        }
    }
    Ok((key, parameters))
}

fn number(name: &str, text: &str, range: RangeInclusive<u64>) -> Result<u64> {
    let refusal = || Error::Refused(format!("The link's {name} must be from {} to {}.", range.start(), range.end()));
    text.parse().ok().filter(|number| range.contains(number)).ok_or_else(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code_at(value: &str, now: u64) -> String {
        let (key, parameters) = parse(value).unwrap();
        parameters.codes(&key, now).remove(0)
    }

    /// The keys and codes are those of RFC 6238, appendix B.
    #[test]
    fn a_link_gives_the_digits_period_and_algorithm() {
        let link = |bytes: usize, more: &str| {
            let key = totp_rs::Secret::Raw(b"1234567890".repeat(7)[..bytes].to_vec()).to_encoded();
            format!("otpauth://totp/Shop:ada?secret={key}&issuer=Other{more}")
        };
        assert_eq!(code_at(&link(20, ""), 59), "287082");
        assert_eq!(code_at(&link(20, "&digits=8"), 59), "94287082");
        assert_eq!(code_at(&link(20, "&digits=8&period=60"), 119), "94287082");
        assert_eq!(code_at(&link(32, "&digits=8&algorithm=SHA256"), 59), "46119246");
        assert_eq!(code_at(&link(64, "&digits=8&algorithm=sha-512").to_lowercase(), 59), "90693936");
    }

    #[test]
    fn a_link_that_cannot_give_codes_is_refused_without_its_key() {
        for (link, cause) in [
            ("otpauth://hotp/a?secret=GEZDGNBVGY&counter=1", "time-based"),
            ("otpauth://totp/a", "base32"),
            ("otpauth://totp/a?secret=GEZDGNBVGY&digits=10", "digits must be from 6 to 8"),
            ("otpauth://totp/a?secret=GEZDGNBVGY&period=0", "period must be from 1 to 3600"),
            ("otpauth://totp/a?secret=GEZDGNBVGY&algorithm=MD5", "algorithm"),
            ("otpauth://totp/a?secret=GEZDGNBVGY&encoder=steam", "encoder"),
        ] {
            let error = parse(link).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("GEZD"), "{error}");
        }
    }
}
