//! What every web service shares: the client, the key, and errors on the way.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder, Response, Url};
use serde_json::{Map, Value};

use super::call::Request;
use super::fault::{Advice, Fault};
use super::{embeddings, fault, key};
use crate::config::engines::ModelSettings;
use crate::search::Vector;
use crate::summarise::model::reply::{Reply, quoted};
use crate::text::decode;
use crate::text::secrets::MASK;
use crate::transcript::Json;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_BODY_BYTES: usize = 8 << 20;
/// A shorter key is a stand-in such as `none`, and hiding it would garble the text around it.
const SHORTEST_SECRET_KEY: usize = 8;

/// A wire format.
pub trait WireFormat {
    /// The path of a call, from the path of the configured address, which has no final slash.
    fn path(&self, base: &str) -> String;

    fn body(&self, settings: &ModelSettings, request: &Request) -> Value;

    /// `None` if this is not a reply in the format.
    fn reply(&self, body: Json) -> Option<Result<Reply, Fault>>;

    fn headers(&self, call: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => call.bearer_auth(key),
            None => call,
        }
    }

    /// Whether this refusal changed what `body` will return. True at most once.
    fn adapt(&self, _error: &str) -> bool {
        false
    }
}

pub struct Endpoint<'a> {
    settings: &'a ModelSettings,
    format: Box<dyn WireFormat>,
    client: Client,
    url: Url,
    /// The path of the configured address.
    base: String,
    key: Option<String>,
}

impl<'a> Endpoint<'a> {
    pub fn new(settings: &'a ModelSettings, format: Box<dyn WireFormat>) -> Result<Self, Fault> {
        let key = key::find(settings)?;
        let mut url = Url::parse(settings.url())
            .map_err(|error| Fault::Unavailable(format!("`url` is not a web address ({error}); correct it")))?;
        let base = url.path().trim_end_matches('/').to_owned();
        url.set_path(&format.path(&base));
        let client = client(&url).map_err(|error| {
            let cause = root_cause(&error);
            Fault::Unavailable(format!("could not set up TLS ({cause}); install the system's CA certificates"))
        })?;
        Ok(Self { settings, format, client, url, base, key })
    }

    pub fn key(&self) -> Option<&str> {
        self.key.as_deref().filter(|key| key.len() >= SHORTEST_SECRET_KEY)
    }

    pub async fn call(&self, request: &Request<'_>) -> Result<Reply, Fault> {
        self.post(self.url.clone(), self.format.body(self.settings, request), |json| self.format.reply(json)).await
    }

    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vector>, Fault> {
        let (mut url, body) = (self.url.clone(), embeddings::body(self.settings, texts));
        url.set_path(&embeddings::path(self.settings.kind, &self.base));
        self.post(url, body, |json| embeddings::vectors(json, texts.len()).map(Ok)).await
    }

    /// `reply` gives `None` for what is no answer to this call.
    async fn post<T>(
        &self,
        url: Url,
        mut body: Value,
        reply: impl FnOnce(Json) -> Option<Result<T, Fault>>,
    ) -> Result<T, Fault> {
        if let (Value::Object(body), Some(extra)) = (&mut body, &self.settings.extra_body) {
            merge(body, extra);
        }
        let call = self.format.headers(self.client.post(url), self.key.as_deref()).json(&body);
        let response = call.send().await.map_err(|error| self.unreachable(error))?;
        let (status, advice) = (response.status(), advice(response.headers()));
        if status.is_redirection() {
            return Err(Fault::Unavailable(format!(
                "{} answered with a redirect ({status}), which is never followed; set `url` to the final address",
                self.origin()
            )));
        }
        let text = self.read(response).await?;
        if !status.is_success() {
            let adapted = status.as_u16() == 400 && self.format.adapt(&text);
            return Err(if adapted { Fault::Adapted } else { fault::classify(status.as_u16(), &text, advice) });
        }
        let json = Json::parse(text.as_bytes()).unwrap_or_default();
        // A gateway that has already sent 200 reports a later failure in the body.
        if let Some(error) = fault::errors_in(json).into_iter().find(|error| error.is_set()) {
            let code = error.get("code").as_u64().and_then(|code| u16::try_from(code).ok());
            return Err(fault::classify(code.filter(|code| (400..600).contains(code)).unwrap_or(502), &text, advice));
        }
        reply(json).unwrap_or_else(|| {
            let (origin, start) = (self.origin(), quoted(&text));
            Err(Fault::Unavailable(format!(
                "{origin} did not answer as a model does ({start}); check `kind` and `url`"
            )))
        })
    }

    /// The body, without the key: some services repeat it in their errors.
    async fn read(&self, response: Response) -> Result<String, Fault> {
        let too_long = || Fault::Unavailable(format!("{} sent over 8 MiB in one answer; check `url`", self.origin()));
        let body = capped_body(response).await.map_err(|error| self.unreachable(error))?.ok_or_else(too_long)?;
        let text = decode::lossy(body);
        Ok(match self.key() {
            Some(key) => text.replace(key, MASK).replace(&key.replace('/', "\\/"), MASK),
            None => text.into_owned(),
        })
    }

    fn unreachable(&self, error: reqwest::Error) -> Fault {
        let (origin, cause) = (self.origin(), root_cause(&error.without_url()));
        if cause.contains("certificate") {
            let remedy = "check `url`, or name its authority's certificate in SSL_CERT_FILE";
            return Fault::Unavailable(format!("{origin} is not trusted ({cause}); {remedy}"));
        }
        let detail = format!("the connection to {origin} failed ({cause}); check `url` and that it is running");
        Fault::Transient { detail, retry_after: None }
    }

    /// Names the address without its path and query, which may hold a key.
    fn origin(&self) -> String {
        format!("the service at {}", self.url.origin().ascii_serialization())
    }
}

pub fn is_this_machine(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// The body at an address, if it comes in time.
pub fn get(url: Url, timeout: Duration) -> Option<Vec<u8>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
    let body = runtime.block_on(async {
        let response = client(&url).ok()?.get(url).timeout(timeout).send().await.ok()?;
        capped_body(response.error_for_status().ok()?).await.ok()?
    });
    // A plain drop would wait for a name look-up that hangs.
    runtime.shutdown_background();
    body
}

/// `None` if it is too long.
async fn capped_body(mut response: Response) -> reqwest::Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Some(piece) = response.chunk().await? {
        body.extend_from_slice(&piece);
        if body.len() > LONGEST_BODY_BYTES {
            return Ok(None);
        }
    }
    Ok(Some(body))
}

fn client(url: &Url) -> reqwest::Result<Client> {
    // A redirect would carry the key and the memory text to an address that the user never named.
    let mut builder = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("memcondense/", env!("CARGO_PKG_VERSION")));
    if is_this_machine(url) {
        // What is meant for this machine must not leave it through HTTP_PROXY.
        builder = builder.no_proxy();
        if url.scheme() == "http" {
            // Nor need the machine have CA certificates.
            builder = builder.tls_certs_only([]);
        }
    }
    builder.build()
}

fn advice(headers: &HeaderMap) -> Advice {
    let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
    // A date to wait for is by the service's clock, which may be hours from ours.
    let now = text("date").and_then(fault::http_date).unwrap_or_else(jiff::Timestamp::now);
    Advice {
        retry_after: fault::retry_after(text("retry-after-ms"), text("retry-after"), now),
        should_retry: text("x-should-retry").and_then(|answer| answer.parse().ok()),
    }
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    quoted(&std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string())
}

fn merge(body: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (key, value) in extra {
        match (body.entry(key).or_insert(Value::Null), value) {
            (Value::Object(ours), Value::Object(theirs)) => merge(ours, theirs),
            (ours, _) => *ours = value.clone(),
        }
    }
}
