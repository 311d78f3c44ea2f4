//! The text of a new configuration, or of the owner's with more in it. What they wrote is never rendered again.

use serde::Deserialize;
use toml::Spanned;

use super::offers::Offer;
use super::table::{WatchTable, quoted};
use crate::config::BUILTIN;
use crate::text::decode::{line_end, without_mark};

/// The tables that go at the end. The first `[[watch]]` that matches a file wins, so there they overrule nothing.
pub fn tables(watch: &WatchTable, model: Option<&Offer>) -> String {
    let watch = (!watch.is_empty()).then(|| watch.text());
    Vec::from_iter(watch.into_iter().chain(model.map(Offer::table))).join("\n")
}

pub fn fresh(watch: &WatchTable, model: Option<&Offer>) -> String {
    format!(
        "# After an edit, run: systemctl --user reload memcondense\n\n\
         engine = {}\n\n\
         # Each file's budget is its host's. To set another, put a [[watch]]\n\
         # with `budget = \"16KiB\"` above this one.\n\
         {}",
        quoted(model.map_or(BUILTIN, |model| model.engine)),
        tables(watch, model)
    )
}

pub fn amended(old: &str, watch: &WatchTable, model: Option<&Offer>) -> String {
    let (body, end) = (without_mark(old), line_end(old));
    let mut text = model.map_or_else(|| body.to_owned(), |model| with_engine(body, model.engine, end));
    while !text.is_empty() && !text.ends_with(&end.repeat(2)) {
        text += end;
    }
    [&old[..old.len() - body.len()], &text, &tables(watch, model).replace('\n', end)].concat()
}

fn with_engine(text: &str, engine: &str, end: &str) -> String {
    #[derive(Deserialize)]
    struct Top {
        engine: Spanned<String>,
    }
    match toml::from_str::<Top>(text).map(|top| top.engine.span()) {
        Ok(value) => [&text[..value.start], &quoted(engine), &text[value.end..]].concat(),
        Err(_) => format!("engine = {}{end}{end}{text}", quoted(engine)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_top_engines_value_changes() {
        let own = "# engine = 'é'\n'engine'  = 'builtin' # mine\n[[watch]]\nengine = 'builtin'\n";
        assert_eq!(with_engine(own, "new", "\n"), own.replacen("'builtin'", "\"new\"", 1));
        let own = "[[watch]]\r\nengine = 'builtin'";
        assert_eq!(with_engine(own, "new", "\r\n"), format!("engine = \"new\"\r\n\r\n{own}"));
    }
}
