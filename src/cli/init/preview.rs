//! The files that a configuration watches, and what the first pass over each would do.

use serde::Serialize;

use crate::cli::exit::Abort;
use crate::cli::output::{self, FAINT, painted, short_path};
use crate::cli::status::{bar, size, watched_files};
use crate::config::rules::Overrides;
use crate::config::{BUILTIN, Config};
use crate::ops::status::Fill;
use crate::ops::{Context, Mode};
use crate::store::state::{Outcome, Report};
use crate::text::display::inert;

#[derive(Serialize)]
struct Preview {
    #[serde(flatten)]
    first_pass: Report,
    profile: String,
    fill: Option<Fill>,
    #[serde(skip)]
    is_protected: bool,
}

pub fn say(config: &Config, as_json: bool) -> Result<(), Abort> {
    let (files, context) = (watched_files(config), Context::new(config.clone()));
    // Nobody has agreed to anything yet, so no model is called.
    let offline = Overrides { engine: Some(BUILTIN.to_owned()), ..Overrides::default() };
    let mut rows = Vec::new();
    for (file, status) in files.iter().zip(context.status(&files)?) {
        let first_pass =
            context.condense(&config.rules_for(file, &offline)?, Mode { if_needed: true, dry_run: true }).report;
        let (profile, fill, is_protected) = (status.profile, status.fill, status.protected.is_some());
        rows.push(Preview { first_pass, profile, fill, is_protected });
    }
    if as_json {
        return Ok(rows.iter().try_for_each(output::say_json)?);
    }
    if rows.is_empty() {
        return Ok(output::say("There are no memory files yet. They will be watched as they appear.")?);
    }
    let cells = |row: &Preview| {
        let name = short_path(&row.first_pass.path, config);
        [name, inert(&row.profile), bar(row.fill, config), size(row.fill), first_pass(row)]
    };
    Ok(output::say_table(["FILE", "PROFILE", "FILL", "SIZE", "FIRST PASS"], &Vec::from_iter(rows.iter().map(cells)))?)
}

fn first_pass(row: &Preview) -> String {
    match (row.first_pass.outcome, row.first_pass.new_bytes) {
        _ if row.is_protected => painted(FAINT, "never rewritten"),
        (Outcome::WithinBudget, _) => painted(FAINT, "not needed yet"),
        (_, Some(bytes)) => format!("condenses it to {}", row.first_pass.scale().size_of(bytes).in_words()),
        (outcome, None) => painted(output::outcome_style(outcome), outcome.name()),
    }
}
