//! Printing the events that lower layers raise through `tracing`.

use std::fmt::Debug;
use std::io;

use tracing::field::Field;
use tracing::{Event, Level, Metadata, Subscriber};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::Registry;

use super::output;

pub fn show_warnings() {
    install(Level::WARN, Messages(|_, message| output::warn(message)));
}

/// The daemon's log: to journald with its fields, or else as lines on standard error.
pub fn show_log() {
    match is_under_journald().then(tracing_journald::layer).and_then(Result::ok) {
        Some(layer) => install(Level::INFO, layer.with_field_prefix(None).with_syslog_identifier("memcondense".into())),
        None => install(Level::INFO, Messages(log_line)),
    }
}

fn install(least: Level, layer: impl Layer<Registry> + Send + Sync) {
    let is_ours =
        filter_fn(move |event: &Metadata| *event.level() <= least && event.target().starts_with("memcondense"));
    let _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer).with(is_ours));
}

/// A terminal started by a service inherits the variable, so it must name our own standard error.
fn is_under_journald() -> bool {
    let ours = rustix::fs::fstat(io::stderr()).map(|stream| format!("{}:{}", stream.st_dev, stream.st_ino));
    std::env::var("JOURNAL_STREAM").is_ok_and(|named| ours == Ok(named))
}

fn log_line(level: &Level, message: &str) {
    let _ = output::say_aside(&format!("{:.0} {level:5}", jiff::Timestamp::now()), message);
}

/// Hands on each event's level and message.
struct Messages(fn(&Level, &str));

impl<S: Subscriber> Layer<S> for Messages {
    fn on_event(&self, event: &Event, _: Context<S>) {
        event.record(&mut |field: &Field, value: &dyn Debug| {
            if field.name() == "message" {
                self.0(event.metadata().level(), &format!("{value:?}"));
            }
        });
    }
}
