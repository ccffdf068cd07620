//! The thread that speaks HTTP.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{sleep, timeout};

use super::ask::{Question, Reply};
use super::guard::Guard;

const MOST_HEADER_BYTES: usize = 16 << 10;
const MOST_BODY_BYTES: usize = 256 << 10;
const MOST_CONNECTIONS: usize = 64;
/// For a request to arrive, and for the game to come to its next frame.
const PATIENCE: Duration = Duration::from_secs(3);
/// No connection lasts longer, so none that has stopped reading keeps its place.
const LIFETIME: Duration = Duration::from_secs(30);

macro_rules! files {
    ($($path:literal $name:literal $kind:literal,)*) => { [$(($path, $kind, include_str!(concat!("page/", $name)))),*] };
}

/// The path, the type and the text of each.
const FILES: &[(&str, &str, &str)] = &files![
    "/" "index.html" "text/html; charset=utf-8",
    "/style.css" "style.css" "text/css",
    "/main.js" "main.js" "text/javascript",
    "/game.js" "game.js" "text/javascript",
    "/dom.js" "dom.js" "text/javascript",
    "/frame.js" "frame.js" "text/javascript",
    "/timeline.js" "timeline.js" "text/javascript",
    "/world.js" "world.js" "text/javascript",
    "/entities.js" "entities.js" "text/javascript",
    "/inspector.js" "inspector.js" "text/javascript",
    "/map.js" "map.js" "text/javascript",
    "/time.js" "time.js" "text/javascript",
];

type Response = hyper::Response<Full<Bytes>>;

/// Dropping it closes the port and every connection.
pub(super) struct Server {
    pub(super) address: String,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub(super) fn start(port: u16, questions: SyncSender<Question>) -> io::Result<Server> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("the explorer can't use port {port} ({error}); 0 takes a free one"),
            )
        })?;
        listener.set_nonblocking(true)?;
        let guard = Guard::new(listener.local_addr()?.port())?;
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_io().enable_time().build()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let (address, (stop, stopped)) = (guard.address(), oneshot::channel());
        runtime.spawn(accept(listener, Arc::new((guard, questions))));
        let thread = thread::Builder::new()
            .name("harrow-explorer".into())
            .spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Server { address, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn accept(listener: tokio::net::TcpListener, shared: Arc<(Guard, SyncSender<Question>)>) {
    let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The process may be out of files just now.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let shared = Arc::clone(&shared);
        tokio::spawn(async move {
            _ = stream.set_nodelay(true);
            let service = service_fn(|request| async {
                Ok::<_, Infallible>(respond(request, &shared.0, &shared.1).await)
            });
            let mut http = http1::Builder::new();
            // With one request for each connection, none ends in the middle of a later one.
            http.timer(TokioTimer::new())
                .header_read_timeout(PATIENCE)
                .max_buf_size(MOST_HEADER_BYTES)
                .keep_alive(false);
            _ = timeout(LIFETIME, http.serve_connection(TokioIo::new(stream), service)).await;
            drop(place);
        });
    }
}

fn response(status: StatusCode, kind: &str, body: impl Into<Bytes>) -> Response {
    let builder = hyper::Response::builder()
        .status(status)
        .header("content-type", kind)
        .header(
            "content-security-policy",
            "default-src 'self'; img-src data:; frame-ancestors 'none'",
        )
        .header("x-content-type-options", "nosniff")
        .header("referrer-policy", "same-origin")
        .header("cache-control", "no-store");
    builder.body(Full::new(body.into())).expect("the headers are valid")
}

fn refusal(status: StatusCode, why: impl Into<String>) -> Response {
    response(status, "text/plain; charset=utf-8", why.into())
}

async fn respond(
    request: Request<Incoming>,
    guard: &Guard,
    questions: &SyncSender<Question>,
) -> Response {
    match (request.method(), guard.admit(request.uri().path(), request.headers())) {
        (_, Err(why)) => refusal(StatusCode::FORBIDDEN, why),
        (&Method::POST, Ok("/ask")) => relay(request.into_body(), questions)
            .await
            .unwrap_or_else(|(status, why)| refusal(status, why)),
        (&Method::GET, Ok(path)) => match FILES.iter().find(|file| file.0 == path) {
            Some((_, kind, text)) => response(StatusCode::OK, kind, *text),
            None => refusal(
                StatusCode::NOT_FOUND,
                "there is no such page; the explorer's address ends in `/`",
            ),
        },
        _ => refusal(StatusCode::METHOD_NOT_ALLOWED, "the explorer takes GET, and POST to `ask`"),
    }
}

async fn relay(
    body: Incoming,
    questions: &SyncSender<Question>,
) -> Result<Response, (StatusCode, String)> {
    let bytes = timeout(PATIENCE, Limited::new(body, MOST_BODY_BYTES).collect())
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the request came too slowly".to_owned()))?
        .map_err(|_| {
            (
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a request is whole, and at most {MOST_BODY_BYTES} bytes"),
            )
        })?;
    let ask = serde_json::from_slice(&bytes.to_bytes())
        .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
    let (answer, answered) = oneshot::channel();
    let idle = || (StatusCode::SERVICE_UNAVAILABLE, "the game is not running frames".to_owned());
    questions.try_send(Question { ask, answer }).map_err(|_| idle())?;
    let (reply, cost) =
        timeout(PATIENCE, answered).await.ok().and_then(Result::ok).ok_or_else(idle)?;
    let mut response = match reply.map_err(|why| (StatusCode::UNPROCESSABLE_ENTITY, why))? {
        Reply::Json(value) => response(StatusCode::OK, "application/json", value.to_string()),
        Reply::Bytes(bytes) => response(StatusCode::OK, "application/octet-stream", bytes),
    };
    response
        .headers_mut()
        .insert("server-timing", format!("game;dur={cost:.3}").parse().expect("it is ASCII"));
    Ok(response)
}
