//! A connection to the relay that a test speaks to byte by byte.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;
use wristpass_rig::wait::PATIENCE;

use crate::world::{Host, Prompt, World};

pub(crate) const HEALTH: &str = "GET /health HTTP/1.1\r\nhost: relay\r\n\r\n";

pub(crate) struct Wire(pub TcpStream);

impl Wire {
    pub(crate) async fn to(world: &World) -> Self {
        Self(TcpStream::connect(world.config.listen_address()).await.unwrap())
    }

    pub(crate) async fn say(mut self, text: &str) -> Self {
        self.0.write_all(text.as_bytes()).await.unwrap();
        self
    }

    /// Without letting the relay, which shares this thread, run in between.
    pub(crate) fn say_at_once(&self, text: &str) {
        assert_eq!(self.0.try_write(text.as_bytes()).unwrap(), text.len());
    }

    pub(crate) fn has_something_to_hear(&self) -> bool {
        self.0.try_read(&mut [0]).is_ok()
    }

    /// Up to the end of a JSON body, or of the connection.
    pub(crate) async fn hear(&mut self) -> String {
        let mut heard = Vec::new();
        while !heard.ends_with(b"}") {
            if timeout(PATIENCE, self.0.read_buf(&mut heard)).await.unwrap().unwrap() == 0 {
                break;
            }
        }
        String::from_utf8(heard).unwrap()
    }

    pub(crate) async fn expect(mut self, status: u16, text: &str) -> Self {
        let heard = self.hear().await;
        assert!(
            heard.starts_with(&format!("HTTP/1.1 {status}")) && heard.contains(text),
            "{heard}"
        );
        self
    }

    /// In good order or by a reset.
    pub(crate) async fn expect_to_close(mut self) {
        let _ = timeout(PATIENCE, self.0.read_to_end(&mut Vec::new())).await.expect("it is open");
    }

    /// One that has shown the host's token.
    pub(crate) async fn known(world: &World, host: &Host) -> Self {
        let token = host.call.token.unwrap();
        let call = format!("GET /v1/host HTTP/1.1\r\nauthorization: Bearer {token}\r\n\r\n");
        Self::to(world).await.say(&call).await.expect(200, "devices").await
    }

    pub(crate) async fn healthy(world: &World) -> Self {
        Self::to(world).await.say(HEALTH).await.expect(200, "version").await
    }

    /// Sends the head of a request, and none of its body.
    pub(crate) async fn uploading(
        world: &World,
        host: &Host,
        prompt: &Prompt,
        framing: &str,
    ) -> Self {
        let (path, token) = (prompt.for_host(), host.call.token.unwrap());
        let head =
            format!("PUT {path} HTTP/1.1\r\nauthorization: Bearer {token}\r\n{framing}\r\n\r\n");
        Self::to(world).await.say(&head).await
    }

    /// The same, once the relay has checked the caller and is reading the body.
    pub(crate) async fn invited_to_upload(world: &World, host: &Host, prompt: &Prompt) -> Self {
        let framing = format!("{}\r\nexpect: 100-continue", length_of(&prompt.body.to_string()));
        Self::uploading(world, host, prompt, &framing).await.invited_to_go_on().await
    }

    pub(crate) async fn invited_to_go_on(mut self) -> Self {
        self.0.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();
        self
    }
}

pub(crate) fn length_of(body: &str) -> String {
    format!("content-length: {}", body.len())
}
