//! Findings in SARIF 2.1.0, which editors and review tools show in place.

use crate::lint::{Finding, Kind};
use gisel_bytecode::Location;
use serde_json::{Value, json};
use std::path::Path;

/// The name of our kind of fingerprint.
const FINGERPRINT: &str = "gisel/v1";

pub(super) fn log(findings: &[Finding]) -> Value {
    let rule =
        |kind: &Kind| json!({ "id": kind.name(), "shortDescription": { "text": kind.summary() } });
    let rules: Value = Kind::ALL.iter().map(rule).collect();
    let folder = std::env::current_dir().unwrap_or_default();
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "gisel", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "results": findings.iter().map(|it| result(it, &folder)).collect::<Value>(),
        }],
    })
}

/// Those in a log that [`log`] wrote.
pub(super) fn fingerprints(log: &Value) -> Option<Vec<&Value>> {
    let results = log["runs"][0]["results"].as_array()?;
    Some(results.iter().map(|it| &it["partialFingerprints"][FINGERPRINT]).collect())
}

fn result(finding: &Finding, folder: &Path) -> Value {
    let related = finding.related.iter().map(|(at, remark)| (at, remark.as_str()));
    let related = related.chain(finding.instantiations.iter().map(|at| (at, "instantiated here")));
    let related = related.enumerate().map(|(id, (at, text))| {
        json!({ "id": id, "physicalLocation": physical(at, folder), "message": message(text) })
    });
    json!({
        "ruleId": finding.kind.name(),
        "level": "warning",
        "message": message(&finding.message),
        "locations": [{ "physicalLocation": physical(&finding.location, folder) }],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": { FINGERPRINT: finding.fingerprints.first().copied().map(super::fingerprint) },
    })
}

/// Square brackets would make a link, and braces a placeholder.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({ "text": escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to)) })
}

/// A file under `folder` has a relative address, which a review tool finds in its checkout.
fn physical(at: &Location, folder: &Path) -> Value {
    let path = Path::new(&*at.file);
    let path = path.strip_prefix(folder).unwrap_or(path);
    let mut uri = String::from(match (path.is_absolute(), path.starts_with("/")) {
        (true, true) => "file://",
        (true, false) => "file:///",
        (false, _) => "",
    });
    for byte in path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").bytes() {
        match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => uri.push(byte.into()),
            false => uri += &format!("%{byte:02X}"),
        }
    }
    // A stripped table has no places.
    let region = json!({ "startLine": at.line.max(1), "startColumn": at.column.max(1) });
    json!({ "artifactLocation": { "uri": uri }, "region": region })
}

#[test]
fn a_name_makes_no_link_and_no_placeholder() {
    assert_eq!(message(r"b{0}\[x](y)")["text"], r"b{{0}}\\\[x\](y)");
}
