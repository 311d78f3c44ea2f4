//! The `[engines.NAME]` tables.

use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_inline_default::serde_inline_default;

use crate::text::secrets;

/// Less than this leaves no space for entries beside the instructions and the reply.
const LEAST_CONTEXT_TOKENS: usize = 1500;
const LEAST_OUTPUT_TOKENS: usize = 256;
const MOST_TOKENS: usize = 100_000_000;
const VENDOR_CONTEXT_TOKENS: usize = 100_000;
const OLLAMA_CONTEXT_TOKENS: usize = 8192;
const OTHER_CONTEXT_TOKENS: usize = 32_000;
const SUMMARY_CALLS_PER_DAY: u32 = 200;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fallback {
    #[default]
    Builtin,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    OpenAi,
    Anthropic,
    Ollama,
    Command,
}

/// A command whose arguments and output format we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    Claude,
    Codex,
}

impl Preset {
    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }
}

#[serde_inline_default]
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    pub kind: Protocol,
    url: Option<String>,
    pub model: Option<String>,
    pub api_key_env: Option<String>,
    pub api_key_file: Option<PathBuf>,
    pub api_key_credential: Option<String>,
    /// Merged into every request, for what only one service understands.
    pub extra_body: Option<serde_json::Map<String, serde_json::Value>>,
    #[serde(default, deserialize_with = "arguments")]
    pub command: Vec<String>,
    pub preset: Option<Preset>,
    pub prompt_file: Option<PathBuf>,
    context_tokens: Option<usize>,
    #[serde_inline_default(16_384)]
    pub max_output_tokens: usize,
    reasoning_tokens: Option<usize>,
    #[serde_inline_default(Duration::from_secs(300))]
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    #[serde_inline_default(12)]
    pub max_chunks: usize,
    /// As the user gave it. Embeddings take many small calls, so they have no cap but this.
    #[serde(serialize_with = "with_default_cap")]
    pub max_calls_per_day: Option<u32>,
    #[serde(default)]
    pub fallback: Fallback,
}

pub(super) fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    let written = String::deserialize(input).ok().and_then(|text| humantime::parse_duration(&text).ok());
    written
        .ok_or_else(|| serde::de::Error::custom("write a duration in quotes with its unit, such as \"90s\" or \"3m\""))
}

fn arguments<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    Vec::deserialize(input).map_err(|_| {
        serde::de::Error::custom("no shell runs the command, so give it as a list, such as [\"llm\", \"--no-log\"]")
    })
}

/// Stored waits have the fingerprint of this.
fn with_default_cap<S: Serializer>(cap: &Option<u32>, output: S) -> Result<S::Ok, S::Error> {
    cap.unwrap_or(SUMMARY_CALLS_PER_DAY).serialize(output)
}

impl ModelSettings {
    pub fn fingerprint(&self) -> u64 {
        super::fingerprint::of(self)
    }

    /// The service's address, without the path of any one call.
    pub fn url(&self) -> &str {
        self.url.as_deref().unwrap_or(match self.kind {
            Protocol::OpenAi => "https://api.openai.com/v1",
            Protocol::Anthropic => "https://api.anthropic.com",
            Protocol::Ollama => "http://127.0.0.1:11434",
            Protocol::Command => "",
        })
    }

    /// Whether this is OpenAI's or Anthropic's own service, and not another that speaks the same format.
    pub fn is_first_party(&self) -> bool {
        let own_host = match self.kind {
            Protocol::OpenAi => "api.openai.com",
            Protocol::Anthropic => "api.anthropic.com",
            Protocol::Ollama | Protocol::Command => return false,
        };
        Url::parse(self.url()).is_ok_and(|url| url.scheme() == "https" && url.host_str() == Some(own_host))
    }

    pub fn context_tokens(&self) -> usize {
        self.context_tokens.unwrap_or(match self.kind {
            _ if self.is_first_party() || self.preset.is_some() => VENDOR_CONTEXT_TOKENS,
            Protocol::Ollama => OLLAMA_CONTEXT_TOKENS,
            _ => OTHER_CONTEXT_TOKENS,
        })
    }

    pub fn summary_calls_per_day(&self) -> u32 {
        self.max_calls_per_day.unwrap_or(SUMMARY_CALLS_PER_DAY)
    }

    /// GPT-OSS takes a level of reasoning, and ignores a request for none.
    pub fn always_reasons(&self) -> bool {
        self.model.as_deref().is_some_and(|model| model.to_lowercase().contains("gpt-oss"))
    }

    /// Added to the limit on output, since a model's hidden reasoning counts against it.
    pub fn reasoning_tokens(&self) -> usize {
        let (context, output) = (self.context_tokens(), self.max_output_tokens);
        let spare = context.saturating_sub(LEAST_CONTEXT_TOKENS).min(output.saturating_sub(LEAST_OUTPUT_TOKENS));
        let may_reason = self.is_first_party() || self.always_reasons();
        self.reasoning_tokens.unwrap_or(if may_reason { (context / 4).min(output / 2).min(spare) } else { 0 })
    }

    /// Checks what parsing cannot, and resolves paths against the folder of the configuration file.
    pub fn check(&mut self, folder: &Path) -> Result<(), String> {
        if self.kind == Protocol::Command {
            self.check_command(folder)?;
        } else {
            self.check_service()?;
            self.check_key()?;
        }
        self.check_limits()?;
        for path in [&mut self.api_key_file, &mut self.prompt_file].into_iter().flatten() {
            *path = resolve(path, folder);
        }
        Ok(())
    }

    fn check_command(&mut self, folder: &Path) -> Result<(), String> {
        let for_services = [
            ("url", self.url.is_some()),
            ("api_key_env", self.api_key_env.is_some()),
            ("api_key_file", self.api_key_file.is_some()),
            ("api_key_credential", self.api_key_credential.is_some()),
            ("extra_body", self.extra_body.is_some()),
            ("model", self.model.is_some() && self.preset.is_none()),
        ];
        if let Some((key, _)) = for_services.iter().find(|(_, is_set)| *is_set) {
            return Err(format!("`{key}` has no effect on this command; remove it"));
        }
        match self.command.first_mut() {
            // The command runs in an empty folder, where a relative path would name nothing.
            Some(program) if program.contains('/') => {
                *program = resolve(Path::new(program), folder).to_string_lossy().into_owned();
                Ok(())
            }
            Some(program) if !program.is_empty() => Ok(()),
            None if self.preset.is_some() => Ok(()),
            _ => Err("give `command`, a list of the program and its arguments, or a `preset`: \"claude\" or \"codex\""
                .into()),
        }
    }

    fn check_service(&self) -> Result<(), String> {
        if !self.command.is_empty() || self.preset.is_some() {
            return Err("`command` and `preset` need `kind = \"command\"`".into());
        }
        if self.model.as_deref().is_none_or(|model| model.trim().is_empty()) {
            return Err("`model` is missing; give the name that the service knows it by".into());
        }
        // The address is not repeated in these messages, since it may hold a key.
        let url = Url::parse(self.url()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("`url` is not a web address; write it as in \"http://127.0.0.1:8080/v1\"")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("`url` holds a user name or password; use `api_key_env` or `api_key_file`".into());
        }
        let ours = ["model", "messages", "system", "stream", "tools"];
        match ours.iter().find(|&&key| self.extra_body.as_ref().is_some_and(|extra| extra.contains_key(key))) {
            Some(key) => Err(format!("`extra_body` may not set `{key}`; remove it")),
            None => Ok(()),
        }
    }

    fn check_key(&self) -> Result<(), String> {
        let sources = [self.api_key_env.is_some(), self.api_key_file.is_some(), self.api_key_credential.is_some()];
        if sources.into_iter().filter(|&is_set| is_set).count() > 1 {
            return Err("give only one of `api_key_env`, `api_key_file` and `api_key_credential`".into());
        }
        let is_name = |name: &str, others: &[char]| {
            let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(&c));
            plain && !name.is_empty() && !secrets::contains(name)
        };
        if self.api_key_env.as_deref().is_some_and(|name| !is_name(name, &['_'])) {
            return Err("`api_key_env` takes the name of a variable, such as \"OPENAI_API_KEY\", not the key".into());
        }
        if self.api_key_credential.as_deref().is_some_and(|name| !is_name(name, &['_', '-', '.'])) {
            return Err("`api_key_credential` takes the name that the unit's LoadCredential= gives the key".into());
        }
        if self.api_key_file.as_deref().is_some_and(|path| secrets::contains(&path.to_string_lossy())) {
            return Err("`api_key_file` takes the path of a file that holds the key, not the key".into());
        }
        Ok(())
    }

    fn check_limits(&self) -> Result<(), String> {
        let reasoning = self.reasoning_tokens();
        for (key, tokens, least) in [
            ("context_tokens", self.context_tokens(), LEAST_CONTEXT_TOKENS),
            ("max_output_tokens", self.max_output_tokens, LEAST_OUTPUT_TOKENS),
        ] {
            if !(least..=MOST_TOKENS).contains(&tokens) {
                return Err(format!("`{key}` must be between {least} and {MOST_TOKENS}"));
            }
            if tokens - least < reasoning {
                return Err(format!("`{key}` must be at least {least} more than `reasoning_tokens`"));
            }
        }
        if self.timeout.is_zero() || self.timeout > LONGEST_TIMEOUT {
            return Err("`timeout` must be more than zero and at most a day".into());
        }
        if self.max_chunks == 0 {
            return Err("`max_chunks` must be at least 1".into());
        }
        Ok(())
    }
}

fn resolve(path: &Path, folder: &Path) -> PathBuf {
    let joined = match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    };
    std::path::absolute(&joined).unwrap_or(joined)
}
