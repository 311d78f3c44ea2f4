//! `memcondense daemon`.

use std::io::{self, Write};

use tracing::field::{Field, Visit};
use tracing::{Level, Metadata, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use super::exit::{Abort, Exit};
use crate::config::Config;
use crate::daemon;
use crate::text::display::inert;

pub fn run(config: Config) -> Result<Exit, Abort> {
    let journald = is_under_journald().then(tracing_journald::layer).and_then(Result::ok);
    let journald = journald.map(|layer| layer.with_field_prefix(None).with_syslog_identifier("memcondense".to_owned()));
    let plain = journald.is_none().then_some(PlainLines);
    let is_ours = |event: &Metadata| *event.level() <= Level::INFO && event.target().starts_with("memcondense");
    let subscriber = tracing_subscriber::registry().with(journald).with(plain).with(filter_fn(is_ours));
    let _ = tracing::subscriber::set_global_default(subscriber);
    daemon::run(config)?;
    Ok(Exit::Done)
}

/// A terminal started by a service inherits the variable, so it must name our own standard error.
fn is_under_journald() -> bool {
    let ours = rustix::fs::fstat(io::stderr()).map(|stream| format!("{}:{}", stream.st_dev, stream.st_ino));
    std::env::var("JOURNAL_STREAM").is_ok_and(|named| ours == Ok(named))
}

/// The time, the level and the message, on standard error.
struct PlainLines;

impl<S: Subscriber> Layer<S> for PlainLines {
    fn on_event(&self, event: &tracing::Event, _: Context<S>) {
        struct Message(String);
        impl Visit for Message {
            fn record_debug(&mut self, field: &Field, value: &dyn std::fmt::Debug) {
                if field.name() == "message" {
                    self.0 = inert(&format!("{value:?}"));
                }
            }
        }
        let mut message = Message(String::new());
        event.record(&mut message);
        let line = format!("{:.0} {:5} {}\n", jiff::Timestamp::now(), event.metadata().level(), message.0);
        let _ = io::stderr().write_all(line.as_bytes());
    }
}
