//! The template must agree with the code about the table, the stream and the metrics.

use serde_json::{Value, json};
use the_loop_functions::metrics::{self, Metric};
use the_loop_functions::store::MAIL_PREFIX;
use the_loop_functions::table::Index;
use the_loop_functions::table::schema::{EXPIRES, IndexSchema, SORT};

/// `!Ref Table` becomes `{"!Ref": "Table"}`.
fn resources() -> Value {
    let template: serde_yaml::Value = serde_yaml::from_str(include_str!("../infra/template.yaml")).unwrap();
    json!(template["Resources"])
}

#[test]
fn the_table_has_the_keys_and_indexes_that_the_code_uses() {
    let table = &resources()["Table"]["Properties"];
    let schemas: Vec<_> = [Index::Primary].into_iter().chain(Index::SECONDARY).map(Index::schema).collect();
    let keys = |it: &IndexSchema| json!([{"AttributeName": it.partition, "KeyType": "HASH"}, {"AttributeName": it.sort, "KeyType": "RANGE"}]);
    let indexes = |are_global: bool| {
        let index = |it: &IndexSchema| {
            let projection = match it.includes {
                [] => json!({"ProjectionType": "KEYS_ONLY"}),
                names => json!({"ProjectionType": "INCLUDE", "NonKeyAttributes": names}),
            };
            json!({"IndexName": it.name, "KeySchema": keys(it), "Projection": projection})
        };
        Value::from_iter(schemas[1..].iter().filter(|it| it.is_global() == are_global).map(index))
    };
    assert_eq!(table["KeySchema"], keys(&schemas[0]));
    assert_eq!(table["LocalSecondaryIndexes"], indexes(false));
    assert_eq!(table["GlobalSecondaryIndexes"], indexes(true));
    assert_eq!(table["TimeToLiveSpecification"], json!({"AttributeName": EXPIRES, "Enabled": true}));
    for name in schemas.iter().flat_map(|it| [it.partition, it.sort]) {
        let definition = json!({"AttributeName": name, "AttributeType": "S"});
        assert!(table["AttributeDefinitions"].as_array().unwrap().contains(&definition), "{name}");
    }
}

#[test]
fn the_stream_rings_for_new_mail_only() {
    let trigger = &resources()["DispatchFunction"]["Properties"]["Events"]["NewMail"]["Properties"];
    let pattern: Value = trigger["FilterCriteria"]["Filters"][0]["Pattern"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        pattern,
        json!({"eventName": ["INSERT"], "dynamodb": {"Keys": {SORT: {"S": [{"prefix": MAIL_PREFIX}]}}}})
    );
}

#[test]
fn each_alarm_on_a_metric_of_ours_names_one_that_is_sent() {
    use Metric::{AcknowledgementTime, FailedEffects, FailedPolls, GitHubCallsLeft, MailboxAge};
    let resources = resources();
    let properties = resources.as_object().unwrap().values().map(|it| &it["Properties"]);
    let mut watched = Vec::new();
    for alarm in properties.filter(|it| it["Namespace"] == metrics::NAMESPACE) {
        assert_eq!(alarm["Dimensions"], json!([{"Name": metrics::DIMENSION, "Value": {"!Ref": "Table"}}]));
        assert_eq!(alarm["TreatMissingData"], "notBreaching", "a zero is not sent");
        watched.push(alarm["MetricName"].as_str().unwrap());
    }
    watched.sort_unstable();
    assert_eq!(
        watched,
        [AcknowledgementTime, FailedEffects, FailedPolls, GitHubCallsLeft, MailboxAge].map(|it| format!("{it:?}"))
    );
}
