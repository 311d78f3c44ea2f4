//! The files that a configuration watches, and what the first pass over each would do.

use serde::Serialize;

use crate::cli::exit::Abort;
use crate::cli::output::{self, FAINT, padded, painted, short_path};
use crate::cli::status::{bar, size, warn_of_passed_over, widest};
use crate::config::rules::Overrides;
use crate::config::{BUILTIN, Config};
use crate::ops::discover;
use crate::ops::status::Fill;
use crate::ops::{Context, Mode};
use crate::store::state::{Outcome, Report};
use crate::text::display::{grouped, inert};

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
    let survey = discover::survey(config);
    warn_of_passed_over(&survey, config);
    let (files, context) = (survey.into_names(), Context::new(config.clone()));
    // Nobody has agreed to anything yet, so no model is called.
    let offline = Overrides { engine: Some(BUILTIN.to_owned()), ..Overrides::default() };
    let mut rows = Vec::new();
    for (file, status) in files.iter().zip(context.status(&files)?) {
        let first_pass =
            context.condense(&config.rules_for(file, &offline)?, Mode { if_needed: true, dry_run: true }).report;
        rows.push(Preview {
            first_pass,
            profile: status.profile,
            fill: status.fill,
            is_protected: status.protected.is_some(),
        });
    }
    if as_json {
        return Ok(rows.iter().try_for_each(output::say_json)?);
    }
    if rows.is_empty() {
        return Ok(output::say("There are no memory files yet. They will be watched as they appear.")?);
    }
    let cells = |row: &Preview| [short_path(&row.first_pass.path, config), inert(&row.profile), size(row.fill)];
    let (lines, heads) = (rows.iter().map(cells).collect::<Vec<_>>(), ["FILE", "PROFILE", "SIZE"].map(str::to_owned));
    let widths = [0, 1, 2].map(|column| widest(lines.iter().chain([&heads]).map(|line| &line[column])));
    let aligned = |line: &[String; 3]| [0, 1, 2].map(|column| padded(&line[column], widths[column]));
    let ([name, profile, size], fill) = (aligned(&heads), padded("FILL", bar(None, config).len()));
    output::say(painted(FAINT, format_args!("{name}  {profile}  {fill}  {size}  FIRST PASS")))?;
    for (row, line) in rows.iter().zip(&lines) {
        let [name, profile, size] = aligned(line);
        output::say(format_args!("{name}  {profile}  {}  {size}  {}", bar(row.fill, config), first_pass(row)))?;
    }
    Ok(())
}

fn first_pass(row: &Preview) -> String {
    match (row.first_pass.outcome, row.first_pass.new_bytes) {
        _ if row.is_protected => painted(FAINT, "never rewritten"),
        (Outcome::WithinBudget, _) => painted(FAINT, "not needed yet"),
        (_, Some(bytes)) => format!("condenses it to {} bytes", grouped(bytes)),
        (outcome, None) => painted(output::outcome_style(outcome), outcome.name()),
    }
}
