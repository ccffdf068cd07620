//! Says why a text is not JSON, in the terms of someone who edits it by hand.

use crate::save::error::Problem;

/// `text` starts on `first_line` of its file.
pub(super) fn explain(text: &str, first_line: usize, error: &serde_json::Error) -> Problem {
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let (before, rest) = (text[..offset].trim_end(), &text[offset..]);
    let message = error.to_string();
    let mut line = error.line().max(1);
    let cause = if text.trim().is_empty() {
        "it is empty"
    } else if error.is_eof() {
        "it ends too soon; it has been cut short, or lacks a closing bracket or quote"
    } else if rest.starts_with(['}', ']']) && before.ends_with(',') {
        line = before.lines().count();
        "it has a trailing comma, which JSON doesn't allow; remove the comma"
    } else if ["//", "/*", "#"].iter().any(|start| rest.starts_with(start)) {
        "it has a comment, which JSON doesn't allow; remove the comment"
    } else if rest.starts_with("```") {
        "it has the fence of a Markdown code block; remove each line that starts with ```"
    } else if rest.starts_with(['\'', '‘', '’', '“', '”', '„']) {
        "keys and text need straight double quotes, as in \"name\""
    } else if rest.starts_with("NaN") || rest.starts_with("Infinity") {
        "NaN and infinity need quotes, as in \"NaN\", \"inf\" and \"-inf\""
    } else if let Some(space) =
        rest.chars().next().filter(|it| it.is_whitespace() && !it.is_ascii())
    {
        &format!("it has the special space U+{:04X}; use a plain space", u32::from(space))
    } else {
        match message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what) {
            "key must be a string" => "a key needs double quotes, as in \"name\"",
            "trailing characters" => "more text follows its last bracket; remove that text",
            other => other,
        }
    };
    Problem::new(format_args!("this is not valid JSON: {cause}")).on_line(first_line + line - 1)
}
