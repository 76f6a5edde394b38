//! Whose certificates a connection to a browser or a Grid accepts.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_name,
    },
    crypto::ring,
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use rustls_native_certs::{load_certs_from_paths, load_native_certs};
use serde::{Deserialize, Serialize};

const MAX_FILE_BYTES: u64 = 16 << 20;

/// One caller's authorities. The public ones, as Mozilla lists them, count too.
///
/// It names files and holds no certificate, so nothing is read until a connection needs TLS.
#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(default)]
pub struct Trust {
    /// PEM files, and folders of them, that stand in for the system's store.
    pub store: Vec<PathBuf>,
    /// A PEM file of further authorities.
    pub extra: Option<PathBuf>,
    /// True to accept any certificate.
    pub unchecked: bool,
}

impl Trust {
    /// Reads the authorities, and blocks while it does. Also tells which files were of no use, and why.
    pub(super) fn load(&self) -> Result<(ClientConfig, Vec<String>), Error> {
        let mut listed = if self.store.is_empty() { load_native_certs().certs } else { Vec::new() };
        let mut unusable = Vec::new();
        for path in self.store.iter().chain(&self.extra) {
            match read(path) {
                Ok(certificates) => listed.extend(certificates),
                Err(cause) => unusable.push(format!("{} was passed over: {cause}", path.display())),
            }
        }
        let mut roots = RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() };
        roots.add_parsable_certificates(listed.iter().cloned());
        #[expect(
            deprecated,
            reason = "the other provider brings a large C library, and servers all offer ring's key exchanges"
        )]
        let provider = Arc::new(ring::default_provider());
        let chains = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
        let chains = chains.map_err(|error| Error::General(error.to_string()))?;
        let verifier = Arc::new(Verifier { chains, listed, unchecked: self.unchecked });
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        Ok((builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth(), unusable))
    }
}

fn read(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    let facts = path.metadata().map_err(|error| error.to_string())?;
    let found = if facts.is_dir() {
        load_certs_from_paths(None, Some(path))
    } else if facts.is_file() && facts.len() <= MAX_FILE_BYTES {
        load_certs_from_paths(Some(path), None)
    } else {
        return Err(format!("it is not a file of at most {} MiB", MAX_FILE_BYTES >> 20));
    };
    if found.certs.is_empty() {
        return Err(found.errors.first().map_or_else(|| "it holds no PEM certificate".into(), ToString::to_string));
    }
    Ok(found.certs)
}

#[derive(Debug)]
struct Verifier {
    chains: Arc<WebPkiServerVerifier>,
    listed: Vec<CertificateDer<'static>>,
    unchecked: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.unchecked {
            return Ok(ServerCertVerified::assertion());
        }
        match self.chains.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // `openssl req -x509` makes a certificate that is its own authority. Node accepts one that is listed, and
            // the chain check refuses it, after it has checked the dates.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if self.listed.contains(certificate) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.chains.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.chains.supported_verify_schemes()
    }
}
