//! Keeps a reply far below the clients' limits, the least of which is about 50,000 characters.

use land_runner::text::shorten;
use serde_json::{Map, Value};

/// Bytes of JSON, not counting notices.
pub const ANSWER: usize = 16_000;
pub const NOTICES: usize = 8_000;

/// Ever tighter limits on the length of a list and of a text.
const CUTS: [(usize, usize); 7] = [(100, 4000), (50, 2000), (24, 1000), (12, 1000), (6, 500), (3, 300), (1, 200)];

/// The reply with its lists and texts cut until it fits, and `truncated` set if any were.
pub fn fit(reply: Map<String, Value>, budget: usize) -> Map<String, Value> {
    let fits = |reply: &Map<String, Value>| serde_json::to_vec(reply).is_ok_and(|bytes| bytes.len() <= budget);
    if fits(&reply) {
        return reply;
    }
    let mut reply = reply;
    reply.insert("truncated".into(), true.into());
    for (items, characters) in CUTS {
        reply.values_mut().for_each(|value| cut(value, items, characters));
        if fits(&reply) {
            return reply;
        }
    }
    reply.retain(|key, _| matches!(key.as_str(), "ok" | "error" | "truncated"));
    reply
}

/// Cuts only texts, for a list of which no item may be lost.
pub fn fit_whole_list(mut list: Value, budget: usize) -> Value {
    for (_, characters) in CUTS {
        if list.to_string().len() > budget {
            cut(&mut list, usize::MAX, characters);
        }
    }
    list
}

fn cut(value: &mut Value, items: usize, characters: usize) {
    match value {
        Value::String(text) => *text = shorten(text, characters),
        Value::Array(list) => {
            list.truncate(items);
            list.iter_mut().for_each(|value| cut(value, items, characters));
        }
        Value::Object(fields) => fields.values_mut().for_each(|value| cut(value, items, characters)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_reply_fits_and_keeps_its_verdict(
            letter in any::<char>(), length in 0..3000_usize, entries in 0..40_usize, key in 0..20_000_usize,
        ) {
            let text = letter.to_string().repeat(length);
            let entry = json!({"summary": text, "meta": {"k".repeat(key): "v"}});
            let reply = json!({"ok": false, "error": {"code": "held", "message": text}, "entries": vec![entry; entries]});
            let fitted = Value::Object(fit(reply.as_object().unwrap().clone(), ANSWER));
            prop_assert!(fitted.to_string().len() <= ANSWER);
            prop_assert_eq!(&fitted["error"]["code"], "held");
            prop_assert_eq!(fitted["truncated"] == true, fitted != reply);
        }
    }
}
