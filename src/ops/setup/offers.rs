//! The models that the user has already. Looking for them runs no program and sends no text.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use reqwest::Url;

use super::table::quoted;
use crate::backend::{is_this_machine, ollama};
use crate::config::engines::Preset;

const MOST_OLLAMA_MODELS: usize = 3;

/// What a call to another machine may depend on. Here and below, a name that ends in `_` stands for all that start so.
const NETWORK_VARIABLES: &str =
    "HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy NO_PROXY no_proxy SSL_CERT_FILE SSL_CERT_DIR";

struct Agent {
    preset: Preset,
    receiver: &'static str,
    model: Option<&'static str>,
    /// Those that find its interpreter, its login and its service.
    variables: &'static str,
}

const AGENTS: [Agent; 2] = [
    Agent {
        preset: Preset::Claude,
        receiver: "Anthropic, or the provider that you have set Claude Code to use",
        model: Some("sonnet"),
        variables: "PATH NODE_EXTRA_CA_CERTS ANTHROPIC_ CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_ \
            AWS_PROFILE AWS_REGION CLOUD_ML_REGION",
    },
    Agent { preset: Preset::Codex, receiver: "OpenAI", model: None, variables: "PATH CODEX_HOME CODEX_API_KEY" },
];

/// Each one's `kind`, its own service, and a model to suggest.
const VENDORS: [[&str; 3]; 2] = [["anthropic", "Anthropic", "claude-sonnet-5-5"], ["openai", "OpenAI", "gpt-6.2-sol"]];

pub struct Offer {
    /// Its name under `[engines]`.
    pub engine: &'static str,
    pub title: String,
    /// Where the text would go and who pays, in words that can follow "Text".
    pub terms: String,
    pub model: Option<String>,
    /// Vendors retire their models' names, so the user should look at this one.
    pub is_model_a_guess: bool,
    /// What it takes from the shell's environment, which a service does not get.
    pub variables: Vec<(String, String)>,
    /// The lines of its table, but for `model`.
    keys: String,
}

impl Offer {
    pub fn table(&self) -> String {
        let model = self.model.as_deref().map(|model| format!("model = {}\n", quoted(model))).unwrap_or_default();
        format!("[engines.{}]\n{}{model}", self.engine, self.keys)
    }
}

pub fn find() -> Vec<Offer> {
    let commands = AGENTS.iter().filter_map(by_command);
    commands.chain(by_ollama().into_iter().flatten()).chain(VENDORS.into_iter().filter_map(by_key)).collect()
}

fn by_command(agent: &Agent) -> Option<Offer> {
    let engine = agent.preset.program();
    let path = program(engine)?.into_os_string().into_string().ok()?;
    Some(Offer {
        engine,
        title: format!("The {engine} command, {path}"),
        terms: format!("goes to {}, and counts against the plan or key that the command uses", agent.receiver),
        model: agent.model.map(str::to_owned),
        is_model_a_guess: false,
        variables: variables(&format!("{} {NETWORK_VARIABLES}", agent.variables)),
        keys: format!("kind = \"command\"\npreset = \"{engine}\"\ncommand = [{}]\n", quoted(&path)),
    })
}

/// A link to it is not followed, since an upgrade moves its target.
fn program(name: &str) -> Option<PathBuf> {
    let is_program =
        |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    let path = env::var_os("PATH")?;
    env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(is_program)
}

fn by_ollama() -> Option<impl Iterator<Item = Offer>> {
    let server =
        ollama::address(&env::var_os("OLLAMA_HOST").unwrap_or_default().into_string().ok()?).filter(is_plain)?;
    let is_here = is_this_machine(&server);
    let models = ollama::own_models(&server).into_iter().take(MOST_OLLAMA_MODELS);
    Some(models.map(move |model| Offer {
        engine: "ollama",
        title: format!("Ollama's {model}"),
        terms: format!("goes to {}{}", origin(&server), if is_here { ", on this machine" } else { "" }),
        model: Some(model),
        is_model_a_guess: false,
        variables: if is_here { Vec::new() } else { variables(NETWORK_VARIABLES) },
        keys: format!("kind = \"ollama\"\nurl = {}\n", quoted(server.as_str())),
    }))
}

fn by_key([kind, vendor, model]: [&'static str; 3]) -> Option<Offer> {
    let [key, base] = ["API_KEY", "BASE_URL"].map(|ending| format!("{}_{ending}", kind.to_uppercase()));
    let is_set = |name| env::var_os(name).filter(|value| !value.is_empty());
    is_set(&key)?;
    // Beside the address of a gateway, the key is that gateway's and must not go to the vendor.
    let (receiver, url) = match is_set(&base) {
        Some(base) => {
            let url = Url::parse(base.to_str()?).ok().filter(is_plain)?;
            (origin(&url), format!("url = {}\n", quoted(url.as_str())))
        }
        None => (vendor.to_owned(), String::new()),
    };
    Some(Offer {
        engine: kind,
        title: format!("The key in {key}"),
        terms: format!("goes to {receiver}, and is billed to that key"),
        model: Some(model.to_owned()),
        is_model_a_guess: true,
        variables: variables(&format!("{key} {NETWORK_VARIABLES}")),
        keys: format!("kind = \"{kind}\"\n{url}api_key_env = \"{key}\"\n"),
    })
}

/// With nowhere for a credential, which the configuration would show to all.
fn is_plain(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') && url.query().is_none()
}

fn origin(url: &Url) -> String {
    url.origin().ascii_serialization()
}

/// Whether any model that is offered takes this variable.
pub fn is_ever_copied(name: &str) -> bool {
    let keys = VENDORS.map(|[kind, ..]| format!("{}_API_KEY", kind.to_uppercase()));
    let lists = AGENTS.iter().map(|agent| agent.variables).chain(keys.iter().map(String::as_str));
    lists.chain([NETWORK_VARIABLES]).any(|names| is_among(name, names))
}

fn is_among(name: &str, names: &str) -> bool {
    let matches = |wanted: &str| if wanted.ends_with('_') { name.starts_with(wanted) } else { name == wanted };
    names.split(' ').any(matches) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn variables(names: &str) -> Vec<(String, String)> {
    let all = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut wanted: Vec<_> = all.filter(|(name, _)| is_among(name, names)).collect();
    wanted.sort();
    wanted
}
