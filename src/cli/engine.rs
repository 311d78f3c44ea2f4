//! `memcondense engine test` and `engine embed`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Subcommand;
use serde::Serialize;

use super::exit::{Abort, Exit};
use super::output::{self, BAD, GOOD, STRONG, painted, say};
use crate::config::BUILTIN;
use crate::config::rules::Overrides;
use crate::ops::Context;
use crate::ops::discover::watched_files;
use crate::store::state::Outcome;
use crate::text::display::{as_sentence, counted, grouped, inert};

#[derive(Subcommand)]
pub enum Action {
    /// Make one tiny call to a model, and explain any failure
    Test {
        /// A name under [engines] [default: the default engine if it is a model, otherwise each model; also the one for meaning]
        name: Option<String>,
        /// Print one JSON object for each engine
        #[arg(long)]
        json: bool,
    },
    /// Get the embeddings that searches by meaning still lack, however long it takes
    Embed {
        /// Memory files [default: every watched file]
        files: Vec<PathBuf>,
        /// Print one JSON object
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

pub fn run(action: Action, context: &Context) -> Result<Exit, Abort> {
    match action {
        Action::Test { name, json } => test_each(name, json, context),
        Action::Embed { files, json } => embed(files, json, context),
    }
}

fn embed(named: Vec<PathBuf>, json: bool, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    if config.meaning.is_none() {
        return Err(Abort::Usage("no engine is named for embeddings; add a [meaning] table with its `engine`".into()));
    }
    let files = if named.is_empty() { watched_files(config) } else { named };
    if files.is_empty() {
        return Err(Abort::Usage("no file is named and none is watched; name one, or run `memcondense init`".into()));
    }
    let files: Result<Vec<_>, _> = files.iter().map(|file| config.rules_for(file, &Overrides::default())).collect();
    let embedded = context.embed(&files?);
    embedded.unread.iter().chain(&embedded.failure).for_each(|problem| output::complain(problem));
    let coverage = embedded.coverage;
    if json {
        output::say_json(&coverage)?;
    } else if coverage.passages > 0 || embedded.failure.is_none() {
        let (some, all) = (grouped(coverage.embedded), counted(coverage.passages, "passage", "passages"));
        say(format_args!("Embedded: {some} of {all}, {} of them just now.", grouped(coverage.added)))?;
    }
    Ok(if embedded.unread.is_empty() && embedded.failure.is_none() { Exit::Done } else { Exit::Failed })
}

fn test_each(name: Option<String>, json: bool, context: &Context) -> Result<Exit, Abort> {
    let config = &context.config;
    let for_meaning = config.meaning.as_ref().map(|meaning| meaning.engine.as_str());
    let names: Vec<&str> = match &name {
        Some(name) => vec![name],
        None if config.engine != BUILTIN || config.engines.is_empty() => {
            [config.engine.as_str()].into_iter().chain(for_meaning).collect()
        }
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
    if context.config.meaning.as_ref().is_some_and(|meaning| meaning.engine == engine) {
        let tried = context.try_meaning();
        let answered = format!("it answered in {:.1} s", started.elapsed().as_secs_f64());
        return Ok(match tried {
            Ok(size) => verdict("ok", &format!("{answered} with sound embeddings of {size} dimensions"), None),
            Err(detail) => verdict(Outcome::EngineFailed.name(), &detail, None),
        });
    }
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
