//! `memcondense engine test`.

use std::time::Instant;

use clap::Subcommand;
use serde::Serialize;

use super::exit::{Abort, Exit};
use super::output::{self, BAD, GOOD, STRONG, painted, say};
use crate::config::BUILTIN;
use crate::ops::Context;
use crate::text::display::{as_sentence, inert};

#[derive(Subcommand)]
pub enum Action {
    /// Make one tiny call to a model, and explain any failure
    Test {
        /// A name under [engines] [default: the default engine if it is a model, otherwise each model]
        name: Option<String>,
        /// Print one JSON object for each engine
        #[arg(long)]
        json: bool,
    },
}

#[derive(Serialize)]
struct Verdict<'a> {
    engine: &'a str,
    ok: bool,
    /// Whether a pass would also have used the answer.
    usable: bool,
    /// `ok`, or how a pass would have ended.
    outcome: &'static str,
    detail: String,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

pub fn run(Action::Test { name, json }: Action, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let names: Vec<&str> = match &name {
        Some(name) => vec![name],
        None if config.engine != BUILTIN || config.engines.is_empty() => vec![&config.engine],
        None => config.engines.keys().map(String::as_str).collect(),
    };
    let mut exit = Exit::Done;
    for name in names {
        let verdict = test(context, name)?;
        exit = exit.max(if verdict.ok { Exit::Done } else { Exit::Failed });
        if json {
            output::say_json(&verdict)?;
        } else {
            let outcome = painted(if verdict.ok { GOOD } else { BAD }, verdict.outcome);
            say(format_args!("{outcome}  {}", painted(STRONG, inert(name))))?;
            output::say_indented(&verdict.detail)?;
        }
    }
    Ok(exit)
}

fn test<'a>(context: &Context, engine: &'a str) -> Result<Verdict<'a>, Abort> {
    let verdict = |outcome, detail: &str, tokens: Option<(u64, u64)>| {
        let (input_tokens, output_tokens) = tokens.unzip();
        let ok = outcome == "ok";
        Verdict { engine, ok, usable: ok, outcome, detail: as_sentence(detail), input_tokens, output_tokens }
    };
    let Some(settings) = context.config.model(engine).map_err(Abort::Usage)? else {
        return Ok(verdict(
            "ok",
            "the built-in engine calls no model; to use one, run `memcondense init` or add an [engines.NAME] table",
            None,
        ));
    };
    let started = Instant::now();
    let tried = context.try_engine(engine, settings);
    let counted = tried.tokens.map(|(input, output)| format!(" ({input} tokens in, {output} out)")).unwrap_or_default();
    let answered = format!("it answered in {:.1} s{counted}", started.elapsed().as_secs_f64());
    Ok(match tried.result {
        Ok(None) => verdict("ok", &format!("{answered} with a usable summary"), tried.tokens),
        Ok(Some(flaw)) => Verdict {
            usable: false,
            ..verdict("ok", &format!("{answered}, but a pass would reject that: {flaw}"), tried.tokens)
        },
        Err((outcome, detail)) => verdict(outcome.name(), &detail, tried.tokens),
    })
}
