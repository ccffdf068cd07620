//! What the explorer's server refuses, and that no client holds up the game.

use std::io::Write;
use std::net::TcpStream;

use harrow_ecs::explorer::Explorer;
use serde_json::json;

use crate::client::Game;

#[track_caller]
fn assert_refused((status, body): (u16, String), wanted: u16, cause: &str) {
    assert!(status == wanted && body.contains(cause), "{status}: {body}");
}

#[test]
fn it_is_on_loopback_with_a_new_token_each_time() {
    let [first, second] = [Game::new(), Game::new()];
    assert!(first.client.host.starts_with("127.0.0.1:"));
    assert_eq!(first.client.path.len(), 34);
    assert_ne!(first.client.path, second.client.path);
}

#[test]
fn every_path_needs_the_token() {
    let Game { client, schedule: _attached, .. } = Game::new();
    let (host, own) = (format!("Host: {}\r\n", client.host), &client.path);
    assert!(client.get(own, &host).1.contains("<title>Harrow explorer"));
    let last_wrong = format!("{}x/", &own[..32]);
    for path in
        ["/", "/main.js", "/ask", &own[..20], &last_wrong, &format!("/x{own}"), &format!("/?{own}")]
    {
        assert_refused(client.get(path, &host), 403, "token");
    }
    for rest in ["../Cargo.toml", "mod.rs", "/main.js"] {
        assert_refused(client.get(&format!("{own}{rest}"), &host), 404, "no such page");
    }
    assert_refused(client.send(&format!("DELETE {own} HTTP/1.1\r\n{host}\r\n")), 405, "GET");
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let Game { client, schedule: _attached, .. } = Game::new();
    let (own, port) = (&client.host, client.host.split_once(':').unwrap().1);
    assert_eq!(client.get(&client.path, &format!("Host: localhost:{port}\r\n")).0, 200);
    assert_eq!(
        client.get(&client.path, &format!("Host: {own}\r\nOrigin: http://{own}\r\n")).0,
        200
    );
    for host in [
        format!("game.example:{port}"),
        format!("127.0.0.1.example:{port}"),
        "127.0.0.1:1".into(),
        "localhost".into(),
    ] {
        assert_refused(
            client.get(&client.path, &format!("Host: {host}\r\n")),
            403,
            "Host is foreign",
        );
    }
    for hosts in [String::new(), format!("Host: {own}\r\nHost: game.example\r\n")] {
        assert_refused(client.get(&client.path, &hosts), 403, "one Host");
    }
    for origin in
        ["http://game.example", "null", "http://127.0.0.1:1", &format!("http://{own}.example")]
    {
        assert_refused(
            client.post(&format!("Origin: {origin}\r\n"), r#"{"ask": "pause"}"#),
            403,
            "Origin is foreign",
        );
    }
}

#[test]
fn a_request_past_a_limit_or_of_no_known_form_is_refused() {
    let mut game = Game::new();
    let search =
        |bytes: usize| json!({"ask": "search", "page": 0, "words": " ".repeat(bytes - 36)});
    assert_eq!(search(1000).to_string().len(), 1000);
    assert_eq!(game.answer(search(256 << 10))["total"], 120);
    assert_refused(game.ask(search((256 << 10) + 1)), 413, "at most 262144 bytes");
    assert_eq!(game.client.post(&format!("Padding: {}\r\n", "x".repeat(40 << 10)), "").0, 431);
    assert_refused(game.client.post("", "{"), 400, "EOF");
    assert_refused(game.client.post("", r#"{"ask": "explode"}"#), 400, "explode");
    assert_refused(game.client.post("", r#"{"ask": "despawn"}"#), 400, "`id`");
    assert_refused(game.ask(json!({"ask": "despawn", "id": "first"})), 422, "not an id");
    assert_refused(game.ask(json!({"ask": "level", "name": "mmx"})), 422, "mmx");
    assert_refused(game.ask(json!({"ask": "back"})), 422, "no snapshot");
    assert_refused(
        game.ask(json!({"ask": "map", "x": [9999, ""], "y": [0, ""]})),
        422,
        "no such component",
    );
}

#[test]
fn an_edit_that_the_game_did_not_come_to_is_not_made_later() {
    let mut game = Game::new();
    let id = game.world.spawn(()).to_string();
    assert_refused(
        game.client.post("", &json!({"ask": "despawn", "id": id}).to_string()),
        503,
        "not running frames",
    );
    assert_eq!(game.answer(json!({"ask": "clock"}))["entities"], 121);
}

#[test]
fn clients_that_stall_hold_up_neither_the_game_nor_the_page() {
    let mut game = Game::new();
    let head = format!(
        "POST {}ask HTTP/1.1\r\nHost: {}\r\nContent-Length: 15\r\n\r\n",
        game.client.path, game.client.host
    );
    let stall = |sent: &str| {
        let mut stream = TcpStream::connect(&game.client.host).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream
    };
    let _open = ["", &head[..20], &head, &format!(r#"{head}{{"ask":"trace"}}"#)].map(stall);
    (0..10).for_each(|_| game.frame());
    assert!(game.answer(json!({"ask": "clock"}))["tick"].as_u64() >= Some(10));
}

#[test]
fn a_port_is_taken_until_its_schedule_is_dropped() {
    let game = Game::new();
    let port = game.client.host.split_once(':').unwrap().1.parse().unwrap();
    assert!(
        Explorer::open(port).unwrap_err().to_string().contains(&format!("can't use port {port}"))
    );
    drop(game);
    Explorer::open(port).unwrap();
}
