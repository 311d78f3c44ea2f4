//! Offering a model, and testing the one that is chosen.

use std::io;
use std::process::{Command, Stdio};

use super::ask;
use crate::cli::output::Voice;
use crate::ops::setup::offers::{self, Offer};
use crate::text::decode;
use crate::text::display::inert;

/// What is agreed to must be seen with the question.
const VOICE: Voice = Voice { is_aside: true };

const EXPLANATION: &str = "
The built-in engine picks sentences from your notes, and sends nothing anywhere. A strong model keeps more of
the facts that an agent needs later, in a history that is easier to read; a small one may not.

At each pass a model is sent the entries that leave the file, with its pinned facts and newest text. Passwords and
keys that memcondense recognises are masked first. If the model fails on a full file, the built-in engine steps in.
";

/// What systemd gives every user's service.
const SESSION_VARIABLES: [&str; 6] = ["HOME", "USER", "LOGNAME", "LANG", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// `None` is the built-in engine.
pub fn choose() -> io::Result<Option<Offer>> {
    let mut offers = offers::find();
    if offers.is_empty() {
        let places = "a claude or codex command, a running Ollama, ANTHROPIC_API_KEY or OPENAI_API_KEY";
        VOICE.tell(format_args!(
            "\nA model would keep more facts, but none was found. Any of these will do: {places}."
        ))?;
    } else {
        VOICE.tell(EXPLANATION)?;
    }
    while let Some(at) = pick(&offers)? {
        let offer = &mut offers[at];
        if let Some(model) = offer.model.as_mut().filter(|_| offer.is_model_a_guess) {
            let Some(answer) = ask::line(&format!("Which model? [{model}]"))? else { break };
            if !answer.is_empty() {
                *model = answer;
            }
        }
        VOICE.tell("Testing it with a made-up note…")?;
        match test(offer).unwrap_or_else(|error| Err(format!("The test could not be run ({error})."))) {
            Ok(()) => return VOICE.tell("It works.").map(|()| Some(offers.swap_remove(at))),
            Err(why) => VOICE.tell(format_args!("It did not pass. {}\n", inert(&why)))?,
        }
    }
    VOICE.tell("The built-in engine will write the summaries.").map(|()| None)
}

/// The place of the chosen offer. Only its number is a yes.
fn pick(offers: &[Offer]) -> io::Result<Option<usize>> {
    if offers.is_empty() {
        return Ok(None);
    }
    for (number, offer) in (1..).zip(offers) {
        VOICE.tell(format_args!("  {number}  {}\n     Text {}.", inert(&offer.title), offer.terms))?;
    }
    loop {
        let answer = ask::line("\nType a number to test and use that model, or Enter for the built-in engine:")?;
        match answer.unwrap_or_default().to_lowercase().as_str() {
            "" | "n" | "no" => break,
            answer => match answer.parse::<usize>() {
                Ok(number) if (1..=offers.len()).contains(&number) => return Ok(Some(number - 1)),
                _ => VOICE.tell("That is not one of the numbers.")?,
            },
        }
    }
    Ok(None)
}

/// Runs `engine test` with only the variables that the service will have, so that what passes here works there.
fn test(offer: &Offer) -> io::Result<Result<(), String>> {
    let scratch = tempfile::Builder::new().prefix("memcondense-").tempdir()?;
    let file = scratch.path().join("config.toml");
    std::fs::write(&file, offer.table())?;
    let session = SESSION_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["engine", "test", "--json", "--config"]).arg(file).stdin(Stdio::null());
    command.env_clear().envs(session).envs(offer.variables.iter().cloned()).env("XDG_STATE_HOME", scratch.path());
    let output = command.output()?;
    let verdict: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(match verdict["detail"].as_str() {
        _ if verdict["usable"] == true => Ok(()),
        Some(detail) => Err(detail.to_owned()),
        None => Err(decode::lossy(&output.stderr).trim().to_owned()),
    })
}
