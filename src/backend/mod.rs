//! One call to a model, whatever carries it, with short retries for what may pass.
//!
//! Replies are walked in place, because a tree of values can take a hundred times the memory of its text.

mod anthropic;
mod call;
mod claude;
mod codex;
mod command;
mod embeddings;
mod fault;
mod http;
mod key;
pub mod ollama;
mod openai;

use std::cell::RefCell;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use backon::{ExponentialBuilder, Retryable};
use tokio::runtime::Runtime;
use tokio::sync::watch;

pub use call::{Meter, Request};
pub use fault::{Failure, Fault};
use http::Endpoint;
pub use http::is_this_machine;

use crate::config::engines::{ModelSettings, Protocol};
use crate::search::Vector;
use crate::summarise::model::reply::Reply;

pub const RETRIES: usize = 3;
const FIRST_DELAY: Duration = Duration::from_millis(400);
/// A service that asks for a longer wait gets it as a stored backoff, so that no pass is held up.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

static STOPPED: LazyLock<watch::Sender<bool>> = LazyLock::new(|| watch::Sender::new(false));

/// Ends every call in progress, on any thread, with its command's process group, and refuses later ones.
pub fn stop_all() {
    STOPPED.send_replace(true);
}

pub struct Backend<'a> {
    settings: &'a ModelSettings,
    /// `None` for a command.
    endpoint: Option<Endpoint<'a>>,
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
}

impl<'a> Backend<'a> {
    pub fn new(settings: &'a ModelSettings) -> Result<Self, Fault> {
        let endpoint = match settings.kind {
            Protocol::OpenAi => Some(Endpoint::new(settings, Box::new(openai::OpenAi::new(settings)))?),
            Protocol::Anthropic => Some(Endpoint::new(settings, Box::new(anthropic::Anthropic))?),
            Protocol::Ollama => Some(Endpoint::new(settings, Box::new(ollama::Ollama))?),
            Protocol::Command => None,
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(|error| {
            Fault::Unavailable(format!("could not prepare the call ({error}); check the limit on open files"))
        })?;
        Ok(Self { settings, endpoint, runtime: Some(runtime) })
    }

    /// The key in use, which must not be sent as text either.
    pub fn key(&self) -> Option<&str> {
        self.endpoint.as_ref()?.key()
    }

    pub fn call(&self, request: &Request, retries: usize, meter: &mut dyn Meter) -> Result<Reply, Fault> {
        let meter = RefCell::new(meter);
        let attempt = || async {
            loop {
                if !meter.borrow_mut().may_call() {
                    return Err(Fault::CapSpent);
                }
                match self.attempt(request).await {
                    Err(Fault::Adapted) => {}
                    result => return result,
                }
            }
        };
        let reply = self.run(attempt, retries)?;
        if reply.input_tokens > 0 || reply.output_tokens > 0 {
            meter.borrow_mut().used(reply.input_tokens, reply.output_tokens);
        }
        Ok(reply)
    }

    /// One vector for each text, all of one length. `may_call` is asked as a `Meter` is.
    pub fn embed(
        &self,
        texts: &[String],
        until: Option<Instant>,
        retries: usize,
        may_call: &dyn Fn() -> bool,
    ) -> Result<Vec<Vector>, Fault> {
        let endpoint = self.endpoint.as_ref().ok_or(Fault::Adapted)?;
        let attempt = || async {
            if !may_call() {
                return Err(Fault::CapSpent);
            }
            let own = Instant::now() + self.settings.timeout;
            let (end, key) = until.filter(|&until| until < own).map_or((own, "`timeout`"), |until| (until, "`wait`"));
            tokio::time::timeout_at(end.into(), endpoint.embed(texts)).await.unwrap_or_else(|_| {
                let detail = format!("it did not answer in time; check that it works, or raise {key}");
                Err(Fault::Deferred { detail, retry_after: Some(Duration::ZERO) })
            })
        };
        self.run(attempt, retries)
    }

    fn run<T, F>(&self, attempt: impl FnMut() -> F, retries: usize) -> Result<T, Fault>
    where
        F: Future<Output = Result<T, Fault>>,
    {
        let delays = ExponentialBuilder::new().with_min_delay(FIRST_DELAY).with_max_times(retries).with_jitter();
        let attempts = attempt.retry(delays).adjust(|fault, delay| match fault {
            Fault::Transient { retry_after: None, .. } => delay,
            Fault::Transient { retry_after: Some(asked), .. } if *asked <= LONGEST_WAIT => Some(delay?.max(*asked)),
            _ => None,
        });
        let mut stopped = STOPPED.subscribe();
        self.runtime.as_ref().ok_or(Fault::Stopped)?.block_on(async {
            tokio::select! {
                biased;
                _ = stopped.wait_for(|&stopped| stopped) => Err(Fault::Stopped),
                result = attempts => result,
            }
        })
    }

    async fn attempt(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        let Some(endpoint) = &self.endpoint else { return command::call(self.settings, request).await };
        // Not retried: the model may have done, and billed, all the work.
        let timeout = self.settings.timeout;
        tokio::time::timeout(timeout, endpoint.call(request)).await.unwrap_or_else(|_| Err(fault::timed_out(timeout)))
    }
}

impl Drop for Backend<'_> {
    fn drop(&mut self) {
        // A plain drop would wait for a name look-up that hangs.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
