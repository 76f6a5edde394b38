use std::{
    fs,
    path::Path,
    sync::{Arc, mpsc},
    thread,
};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::Agent;

pub type Reply = Response<std::io::Cursor<Vec<u8>>>;

/// A request that the site got.
#[derive(Clone, Debug)]
pub struct Visit {
    pub method: String,
    pub path: String,
    pub query: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Visit {
    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    }
}

/// A loopback site. `/name` serves `pages/name.html`, with `$OTHER`, `$QUERY` and `$COOKIE` filled in.
pub struct Site {
    server: Arc<Server>,
    port: u16,
    visits: Arc<Mutex<Vec<Visit>>>,
}

impl Site {
    pub fn new() -> Self {
        Self::with(|_| None)
    }

    /// A site that keeps the requests that `is_held` picks waiting, until the second value is dropped.
    pub fn holding(is_held: impl Fn(&Visit) -> bool + Send + Sync + 'static) -> (Self, mpsc::Sender<()>) {
        let (release, held) = mpsc::channel();
        let held = Mutex::new(held);
        (Self::with(move |visit| is_held(visit).then(|| held.lock().recv()).and(None)), release)
    }

    /// `handler` gets each request first, on a thread of its own.
    pub fn with(handler: impl Fn(&Visit) -> Option<Reply> + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let site =
            Self { port: server.server_addr().to_ip().unwrap().port(), server: server.clone(), visits: Arc::default() };
        let handler = Arc::new(handler);
        let visits = site.visits.clone();
        let other = site.other("");
        thread::spawn(move || {
            for mut request in server.incoming_requests() {
                // A request for a socket has no body, and its reader never ends.
                let body = if request.headers().iter().any(|header| header.field.equiv("Upgrade")) {
                    String::new()
                } else {
                    std::io::read_to_string(request.as_reader()).unwrap_or_default()
                };
                let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
                let headers = request
                    .headers()
                    .iter()
                    .map(|header| (header.field.to_string(), header.value.to_string()))
                    .collect();
                let visit = Visit {
                    method: request.method().to_string(),
                    path: path.into(),
                    query: query.into(),
                    headers,
                    body,
                };
                visits.lock().push(visit.clone());
                let handler = handler.clone();
                let other = other.clone();
                thread::spawn(move || request.respond(handler(&visit).unwrap_or_else(|| page(&visit, &other))));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The same page on a cross-site origin.
    pub fn other(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// The requests so far for this path.
    pub fn visits(&self, path: &str) -> Vec<Visit> {
        self.visits.lock().iter().filter(|visit| visit.path == path).cloned().collect()
    }

    /// Puts `user` into all four stores of a session: a name, or `default`.
    #[track_caller]
    pub fn sign_in(&self, agent: &Agent, session: &str, user: &str) {
        agent.call("browser_navigate", json!({ "url": self.url(&format!("/login?{user}")), "sessionId": session }));
        agent.call("browser_wait_for", json!({ "text": "Account", "sessionId": session }));
    }

    /// Who the four stores say that the session's visitor is.
    #[track_caller]
    pub fn who_is(&self, agent: &Agent, session: &str) -> Value {
        agent.call("browser_navigate", json!({ "url": self.url("/me"), "sessionId": session }));
        agent.call("browser_evaluate", json!({ "function": "() => who", "sessionId": session })).json()
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn everywhere(user: &str) -> Value {
    json!({ "cookie": user, "local": user, "session": user, "database": user })
}

fn page(visit: &Visit, other: &str) -> Reply {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/forge/pages{}.html", visit.path));
    let Ok(html) = fs::read_to_string(file) else {
        return Response::from_string("not found").with_status_code(if visit.path == "/favicon.ico" {
            204
        } else {
            404
        });
    };
    let html = html.replace("$OTHER", other).replace("$QUERY", &visit.query).replace("$COOKIE", visit.header("cookie"));
    let reply =
        Response::from_string(html).with_header("Content-Type: text/html; charset=utf-8".parse::<Header>().unwrap());
    match visit.path.as_str() {
        "/login" => {
            reply.with_header(format!("Set-Cookie: sid={}; HttpOnly; Path=/", visit.query).parse::<Header>().unwrap())
        }
        _ => reply,
    }
}
