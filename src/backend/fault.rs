//! Why a call failed, in classes that decide what happens next. Pure.

use std::time::Duration;

use crate::summarise::model::reply::quoted;
use crate::text::words::{WordList, list};
use crate::transcript::Json;

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);

/// Each text gives the cause and what to do.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// Worth another try soon.
    Transient {
        detail: String,
        retry_after: Option<Duration>,
    },
    /// It may pass, but another try now is unwanted, or has been made already.
    Deferred {
        detail: String,
        retry_after: Option<Duration>,
    },
    /// The input is larger than the model's window.
    Overflow,
    /// This input will always get the same answer; another may not.
    BadInput(String),
    /// Credentials, quota, settings or a time-out: no input would fare better for now.
    Unavailable(String),
    /// The service named the dialect it wants, and the next request will be in it.
    Adapted,
    CapSpent,
    Stopped,
}

/// Why an engine gave no draft. Each text gives the cause and what to do, in words that can follow "because".
#[derive(Debug)]
pub enum Failure {
    /// The reply was cut off, empty, a refusal or not grounded, or the service refused this input for good.
    Rejected(String),
    /// The reply, as given, was longer than `Brief::longest_reply_bytes`.
    NotSmaller { reply_bytes: usize },
    /// Network, credentials, quota, time-out or the daily cap: no other file would fare better.
    Unavailable { detail: String, retry_after: Option<Duration> },
    /// By `stop_all`. The model is not to blame.
    Stopped,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        let unavailable = |detail: &str| Self::Unavailable { detail: detail.to_owned(), retry_after: None };
        match fault {
            Fault::Transient { detail, retry_after } | Fault::Deferred { detail, retry_after } => {
                Self::Unavailable { detail, retry_after }
            }
            Fault::BadInput(detail) => Self::Rejected(detail),
            Fault::Unavailable(detail) => unavailable(&detail),
            Fault::Overflow => {
                unavailable("even a small input overflows the model's window; set `context_tokens` to its real size")
            }
            Fault::Adapted => unavailable("the service refused the request's format; check `kind` and `url`"),
            Fault::CapSpent => unavailable("the daily cap on calls is spent; wait, or raise `max_calls_per_day`"),
            Fault::Stopped => Self::Stopped,
        }
    }
}

impl Fault {
    /// `Some` if another call soon is unwanted, with the least wait.
    pub fn asks_for_a_wait(&self) -> Option<Duration> {
        match self {
            Self::Transient { retry_after, .. } | Self::Deferred { retry_after, .. } => *retry_after,
            _ => None,
        }
    }

    /// The cause and what to do.
    pub fn into_words(self) -> String {
        match self.into() {
            Failure::Rejected(detail) | Failure::Unavailable { detail, .. } => detail,
            Failure::NotSmaller { .. } | Failure::Stopped => "memcondense was stopped".to_owned(),
        }
    }
}

/// A phrase counts within a longer word too, as in `project_spend_limit_exceeded`.
fn mentions(message: &str, phrases: &WordList) -> bool {
    let message = message.to_lowercase();
    phrases.items().iter().any(|phrase| message.contains(phrase))
}

pub fn is_overflow(message: &str) -> bool {
    mentions(message, list!("error-overflow"))
}

/// The class of an error that an agent's command reported, after its own retries.
pub fn of_agent(name: &str, message: &str) -> Fault {
    let said = quoted(message);
    if is_overflow(message) {
        Fault::Overflow
    } else if mentions(message, list!("error-overload")) {
        Fault::Unavailable(format!("{name} found its service failing or overloaded ({said}); try later"))
    } else {
        Fault::Unavailable(format!("{name} reported an error ({said}); check its login and limits"))
    }
}

pub fn timed_out(timeout: Duration) -> Fault {
    let waited = humantime::format_duration(timeout);
    Fault::Unavailable(format!(
        "the model timed out after {waited}; raise `timeout`, or lower `context_tokens` for shorter calls"
    ))
}

/// What a response's headers say about trying again.
#[derive(Clone, Copy, Default)]
pub struct Advice {
    pub retry_after: Option<Duration>,
    /// From `x-should-retry`, which outranks the status.
    pub should_retry: Option<bool>,
}

/// The class of an HTTP error. The body outranks the status: billing comes as 400, 402 or 429, overflow as 400 or 500.
pub fn classify(status: u16, body: &str, Advice { retry_after, should_retry }: Advice) -> Fault {
    let retry_after = retry_after.or((status == 429).then_some(Duration::ZERO));
    let says = |phrases| mentions(body, phrases);
    let said = match message(body) {
        message if message.is_empty() => format!("HTTP {status}"),
        message => format!("HTTP {status}: {}", quoted(&message)),
    };
    let unavailable = |cause: &str, remedy: &str| Fault::Unavailable(format!("{cause} ({said}); {remedy}"));
    let transient = |cause: &str| {
        let detail = format!("{cause} ({said}); try later");
        match should_retry {
            Some(false) => Fault::Deferred { detail, retry_after },
            _ => Fault::Transient { detail, retry_after },
        }
    };
    match status {
        _ if status == 402 || says(list!("error-billing")) => {
            unavailable("the account's quota or credit is spent", "add credit or raise its limit")
        }
        _ if says(list!("error-account")) => {
            unavailable("the service refuses every call from this account", "see the account's settings there")
        }
        _ if should_retry == Some(true) && status < 429 && !is_overflow(body) => {
            transient("the service asked for another try")
        }
        _ if matches!(status, 401 | 403) || (status == 400 && says(list!("error-key"))) => unavailable(
            "the service refused the credentials",
            "check the key that `api_key_env`, `api_key_file` or `api_key_credential` names",
        ),
        _ if status == 413 || is_overflow(body) => Fault::Overflow,
        _ if matches!(status, 404 | 405) || says(list!("error-model")) => {
            unavailable("the service has no such model or path", "check `model` and `url`")
        }
        429 => transient("the service is limiting the rate of calls"),
        408 | 409 | 425 | 500.. => transient("the service is failing or overloaded"),
        _ if says(list!("error-setting")) => {
            unavailable("the service refused a setting", "check `max_output_tokens` and `extra_body`")
        }
        _ => Fault::BadInput(format!(
            "the service refused the request ({said}); `memcondense engine test` shows whether it refuses all"
        )),
    }
}

/// Where a body may hold an error: at its top, in its first item or in its first choice.
pub fn errors_in(body: Json<'_>) -> [Json<'_>; 3] {
    [body, body.first(), body.get("choices").first()].map(|place| place.get("error"))
}

/// The part of an error's body that was written for people.
fn message(body: &str) -> String {
    let json = Json::parse(body.as_bytes()).unwrap_or_default();
    let errors = errors_in(json).into_iter().flat_map(|error| [error.get("message"), error]);
    let message = errors.chain(json.pick(["message", "detail"])).find_map(Json::as_text);
    message.as_deref().unwrap_or(body).trim().to_owned()
}

pub fn http_date(text: &str) -> Option<jiff::Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()
}

/// The wait that `retry-after-ms` or `Retry-After` asks for, the latter in seconds or as a date.
pub fn retry_after(milliseconds: Option<&str>, header: Option<&str>, now: jiff::Timestamp) -> Option<Duration> {
    let number = |text: &str, per_second: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? / per_second).ok();
    let date = |text| Some(Duration::try_from(now.duration_until(http_date(text)?)).unwrap_or_default());
    let asked = milliseconds.and_then(|text| number(text, 1000.0));
    let asked = asked.or_else(|| header.and_then(|text| number(text, 1.0).or_else(|| date(text))))?;
    Some(asked.min(LONGEST_RETRY_AFTER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_is_read_in_each_form() {
        let now = "2031-03-04T10:00:00Z".parse().unwrap();
        let seconds = |milliseconds, header| retry_after(milliseconds, header, now).map(|wait| wait.as_secs_f64());
        assert_eq!(seconds(Some("1500"), Some("9")), Some(1.5));
        assert_eq!(seconds(None, Some("9")), Some(9.0));
        assert_eq!(seconds(None, Some("Tue, 04 Mar 2031 10:02:00 GMT")), Some(120.0));
        assert_eq!(seconds(None, Some("Tue, 04 Mar 2031 09:00:00 GMT")), Some(0.0));
        assert_eq!(seconds(None, Some("1e15")), Some(86_400.0));
        assert_eq!([seconds(Some("NaN"), Some("-1")), seconds(None, Some("soon"))], [None, None]);
    }

    #[test]
    fn the_body_outranks_the_status() {
        let class = |status, body: &str| match classify(status, body, Advice::default()) {
            Fault::Transient { .. } => "transient",
            Fault::Overflow => "overflow",
            Fault::BadInput(_) => "input",
            _ => "engine",
        };
        assert_eq!(class(500, r#"{"error":{"type":"exceed_context_size_error"}}"#), "overflow");
        assert_eq!(class(429, r#"{"error":{"code":"project_spend_limit_exceeded"}}"#), "engine");
        assert_eq!(class(429, r#"{"error":{"message":"Slow down, or see /account/billing"}}"#), "transient");
        assert_eq!(class(400, r#"{"error":{"message":"Your credit balance is too low"}}"#), "engine");
        assert_eq!(class(400, r#"{"error":{"message":"The body is not valid JSON"}}"#), "input");
        assert_eq!(class(502, "<html>Bad gateway</html>"), "transient");
    }
}
