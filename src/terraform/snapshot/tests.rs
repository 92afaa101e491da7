use serde_json::json;

use super::Data;

#[test]
fn a_sensitive_path_is_followed_into_an_attribute_of_any_type() {
    let mut data = Data::of(json!({"input": {"type": "a list", "value": {"words": ["plain", "secret"]}}}));
    let name = |name: &str| json!({"type": "get_attr", "value": name});
    let index = json!({"type": "index", "value": {"value": 1, "type": "number"}});
    data.mark_sensitive(&json!([[name("input"), name("words"), index], [name("absent")]]));
    let mut secrets = Vec::new();
    data.collect_secrets(&mut secrets);
    assert_eq!(secrets, ["secret"]);
}
