use super::without_keys;

#[test]
fn keys_are_taken_off_whatever_they_hold() {
    assert_eq!(without_keys(r#"module.a["x].\"["].aws_subnet.b[0]"#), "module.a.aws_subnet.b");
}
