//! Where an API key comes from. It is read for each pass, so a rotated key needs no reload.

use std::io::Read;
use std::path::Path;

use super::fault::Fault;
use crate::config::engines::{ModelSettings, Protocol};
use crate::text::display::inert;

const LONGEST_KEY_BYTES: u64 = 16 * 1024;

/// `None` for a service that needs no key. No message holds any part of one.
pub fn find(settings: &ModelSettings) -> Result<Option<String>, Fault> {
    // A vendor's usual variable goes only to that vendor.
    let usual = if settings.kind == Protocol::Anthropic { "ANTHROPIC_API_KEY" } else { "OPENAI_API_KEY" };
    let variable = settings.api_key_env.as_deref().or(settings.is_first_party().then_some(usual));
    let found = match (&settings.api_key_file, &settings.api_key_credential, variable) {
        (Some(path), ..) => from_file(path),
        (_, Some(name), _) => from_credential(name),
        (.., Some(name)) => from_variable(name),
        _ => return Ok(None),
    };
    found.map(Some).map_err(Fault::Unavailable)
}

fn from_variable(name: &str) -> Result<String, String> {
    let text = std::env::var(name).map_err(|_| {
        format!("the variable {name} is not set; export it, or use `api_key_file`, which a service can read too")
    })?;
    one_key(&text, &format!("the variable {name}"))
}

fn from_credential(name: &str) -> Result<String, String> {
    let folder = std::env::var_os("CREDENTIALS_DIRECTORY").ok_or_else(|| {
        format!("systemd passed no credentials; run as a unit with LoadCredential={name}:PATH, or use `api_key_file`")
    })?;
    from_file(&Path::new(&folder).join(name))
}

fn from_file(path: &Path) -> Result<String, String> {
    let source = format!("the key file {}", inert(&path.to_string_lossy()));
    if path.exists() && !path.is_file() {
        return Err(format!("{source} is not a regular file; name one that holds the key"));
    }
    let mut text = String::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(LONGEST_KEY_BYTES).read_to_string(&mut text))
        .map_err(|error| format!("{source} cannot be read ({error}); check its path and permissions"))?;
    one_key(&text, &source)
}

fn one_key(text: &str, source: &str) -> Result<String, String> {
    let key = crate::text::decode::without_mark(text).trim();
    if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(format!("{source} is empty or holds more than a key; put the key alone in it"));
    }
    Ok(key.to_owned())
}
