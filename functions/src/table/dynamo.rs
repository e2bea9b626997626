//! The table on DynamoDB, whether in AWS or embedded.

use std::collections::{BTreeSet, HashMap};

use async_trait::async_trait;
use aws_sdk_dynamodb::error::{BuildError, DisplayErrorContext};
use aws_sdk_dynamodb::types::{
    AttributeDefinition, AttributeValue, BillingMode, Delete, GlobalSecondaryIndex, KeySchemaElement, KeyType,
    LocalSecondaryIndex, Projection, ProjectionType, Put, ScalarAttributeType, Select, TimeToLiveSpecification,
    TimeToLiveStatus, TransactWriteItem,
};
use aws_sdk_dynamodb::{Client, Error};
use the_loop_core::time::Time;

use super::schema::{BODY, CARD, EXPIRES, FORMAT, IndexSchema, PARTITION, REVISION, SORT};
use super::{Condition, Filter, Index, Key, Query, Row, Table, TableError, Write, check_limits};

type Attributes = HashMap<String, AttributeValue>;

#[derive(Clone)]
pub struct DynamoTable {
    client: Client,
    name: String,
}

impl DynamoTable {
    pub fn new(client: Client, name: impl Into<String>) -> Self {
        Self { client, name: name.into() }
    }

    /// Creates the table unless it is there. For the embedded store; in AWS the template does it.
    pub async fn create(client: Client, name: impl Into<String>) -> Result<Self, TableError> {
        let table = Self::new(client, name);
        table.create_indexed().await?;
        table.enable_expiry().await?;
        Ok(table)
    }

    async fn create_indexed(&self) -> Result<(), TableError> {
        let mut request = self
            .client
            .create_table()
            .table_name(&self.name)
            .billing_mode(BillingMode::PayPerRequest)
            .set_key_schema(Some(key_schema(Index::Primary.schema())?));
        let mut attributes = BTreeSet::from([PARTITION, SORT]);
        for schema in Index::SECONDARY.map(Index::schema) {
            attributes.extend([schema.partition, schema.sort]);
            let projection = match schema.includes {
                [] => Projection::builder().projection_type(ProjectionType::KeysOnly),
                names => Projection::builder()
                    .projection_type(ProjectionType::Include)
                    .set_non_key_attributes(Some(names.iter().map(|&name| name.into()).collect())),
            };
            let (name, keys) = (schema.name.map(String::from), Some(key_schema(schema)?));
            request = if schema.is_global() {
                let index = GlobalSecondaryIndex::builder().set_index_name(name).set_key_schema(keys);
                request.global_secondary_indexes(index.projection(projection.build()).build()?)
            } else {
                let index = LocalSecondaryIndex::builder().set_index_name(name).set_key_schema(keys);
                request.local_secondary_indexes(index.projection(projection.build()).build()?)
            };
        }
        for name in attributes {
            let definition = AttributeDefinition::builder().attribute_name(name).attribute_type(ScalarAttributeType::S);
            request = request.attribute_definitions(definition.build()?);
        }
        match request.send().await.map_err(Error::from) {
            Ok(_) | Err(Error::ResourceInUseException(_)) => Ok(()),
            Err(error) => Err(failure(error)),
        }
    }

    async fn enable_expiry(&self) -> Result<(), TableError> {
        let found = self.client.describe_time_to_live().table_name(&self.name).send().await.map_err(failure)?;
        if found.time_to_live_description.and_then(|it| it.time_to_live_status) != Some(TimeToLiveStatus::Enabled) {
            let wanted = TimeToLiveSpecification::builder().attribute_name(EXPIRES).enabled(true).build()?;
            let request = self.client.update_time_to_live().table_name(&self.name).time_to_live_specification(wanted);
            request.send().await.map_err(failure)?;
        }
        Ok(())
    }

    fn action(&self, write: &Write) -> Result<TransactWriteItem, BuildError> {
        let (condition, values) = expression(write.condition());
        let action = match write {
            Write::Put(row, _) => TransactWriteItem::builder().put(
                Put::builder()
                    .table_name(&self.name)
                    .set_item(Some(encode(row)))
                    .set_condition_expression(condition)
                    .set_expression_attribute_values(values)
                    .build()?,
            ),
            Write::Delete(key, _) => TransactWriteItem::builder().delete(
                Delete::builder()
                    .table_name(&self.name)
                    .set_key(Some(encode_key(key)))
                    .set_condition_expression(condition)
                    .set_expression_attribute_values(values)
                    .build()?,
            ),
        };
        Ok(action.build())
    }
}

#[async_trait]
impl Table for DynamoTable {
    async fn get(&self, key: &Key) -> Result<Option<Row>, TableError> {
        let request = self.client.get_item().table_name(&self.name).set_key(Some(encode_key(key)));
        let found = request.consistent_read(true).send().await.map_err(failure)?;
        Ok(found.item.map(|attributes| decode(attributes, Index::Primary)))
    }

    async fn query(&self, query: &Query) -> Result<Vec<Row>, TableError> {
        let Some((from, to)) = query.bounds() else { return Ok(Vec::new()) };
        let schema = query.index.schema();
        let mut values = HashMap::from([(":p".into(), text(&query.partition)), (":to".into(), text(to))]);
        // DynamoDB takes no empty string for a key.
        let range = if from.is_empty() {
            "<= :to"
        } else {
            values.insert(":from".into(), text(from));
            "BETWEEN :from AND :to"
        };
        let (mut rows, mut start) = (Vec::new(), None);
        loop {
            let wanted = (query.limit - rows.len()).saturating_add(usize::from(query.after.is_some()));
            let page = (self.client.query().table_name(&self.name))
                .set_index_name(schema.name.map(String::from))
                .key_condition_expression(format!("{} = :p AND {} {range}", schema.partition, schema.sort))
                .set_expression_attribute_values(Some(values.clone()))
                .consistent_read(!schema.is_global())
                .select(if schema.is_global() { Select::AllProjectedAttributes } else { Select::AllAttributes })
                .scan_index_forward(!query.descending)
                .limit(wanted.try_into().unwrap_or(i32::MAX))
                .set_exclusive_start_key(start)
                .send()
                .await
                .map_err(failure)?;
            let found = page.items.into_iter().flatten().map(|attributes| decode(attributes, query.index));
            rows.extend(found.filter(|row| !query.has_passed(row)));
            start = page.last_evaluated_key;
            if start.is_none() || rows.len() >= query.limit {
                rows.truncate(query.limit);
                return Ok(rows);
            }
        }
    }

    async fn write(&self, writes: &[Write]) -> Result<(), TableError> {
        check_limits(writes)?;
        match writes {
            [] => {}
            [Write::Put(row, condition)] => {
                let (condition, values) = expression(*condition);
                let request = self.client.put_item().table_name(&self.name).set_item(Some(encode(row)));
                let request = request.set_condition_expression(condition).set_expression_attribute_values(values);
                request.send().await.map_err(failure)?;
            }
            [Write::Delete(key, condition)] => {
                let (condition, values) = expression(*condition);
                let request = self.client.delete_item().table_name(&self.name).set_key(Some(encode_key(key)));
                let request = request.set_condition_expression(condition).set_expression_attribute_values(values);
                request.send().await.map_err(failure)?;
            }
            _ => {
                let actions = writes.iter().map(|write| self.action(write)).collect::<Result<_, _>>()?;
                self.client.transact_write_items().set_transact_items(Some(actions)).send().await.map_err(failure)?;
            }
        }
        Ok(())
    }
}

impl From<BuildError> for TableError {
    fn from(error: BuildError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

fn failure(error: impl Into<Error>) -> TableError {
    let error = error.into();
    match &error {
        Error::ConditionalCheckFailedException(_) => return TableError::ConditionFailed(0),
        Error::TransactionConflictException(_) => return TableError::Conflict,
        Error::TransactionCanceledException(cancelled) => {
            let position = |code| cancelled.cancellation_reasons().iter().position(|why| why.code() == Some(code));
            if let Some(position) = position("ConditionalCheckFailed") {
                return TableError::ConditionFailed(position);
            }
            if position("TransactionConflict").is_some() {
                return TableError::Conflict;
            }
        }
        _ => {}
    }
    TableError::Unavailable(DisplayErrorContext(error).to_string())
}

fn key_schema(schema: IndexSchema) -> Result<Vec<KeySchemaElement>, BuildError> {
    [(schema.partition, KeyType::Hash), (schema.sort, KeyType::Range)]
        .into_iter()
        .map(|(name, kind)| KeySchemaElement::builder().attribute_name(name).key_type(kind).build())
        .collect()
}

fn expression(condition: Condition) -> (Option<String>, Option<Attributes>) {
    match condition {
        Condition::Always => (None, None),
        Condition::Absent => (Some(format!("attribute_not_exists({PARTITION})")), None),
        Condition::Revision(revision) => {
            (Some(format!("{REVISION} = :r")), Some(HashMap::from([(":r".into(), number(revision))])))
        }
    }
}

fn text(value: &str) -> AttributeValue {
    AttributeValue::S(value.into())
}

fn number(value: impl ToString) -> AttributeValue {
    AttributeValue::N(value.to_string())
}

fn encode_key(key: &Key) -> Attributes {
    HashMap::from([(PARTITION.into(), text(&key.partition)), (SORT.into(), text(&key.sort))])
}

fn encode(row: &Row) -> Attributes {
    let mut attributes = encode_key(&row.key);
    let values = [
        (FORMAT, Some(number(row.format))),
        (REVISION, Some(number(row.revision))),
        (BODY, Some(text(&row.body))),
        (EXPIRES, row.expires.map(|time| number(time.seconds()))),
        (CARD, row.listed.as_ref().map(|(_, card)| text(card))),
    ];
    attributes.extend(values.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    for index in Index::SECONDARY {
        if let Some(place) = row.place(index) {
            attributes.insert(index.schema().partition.into(), AttributeValue::S(place.partition));
            attributes.insert(index.schema().sort.into(), AttributeValue::S(place.sort));
        }
    }
    attributes
}

/// What is missing comes out as format 0 or an empty body, which [`Row::read`] refuses.
fn decode(mut attributes: Attributes, index: Index) -> Row {
    let mut take = |name: &str| match attributes.remove(name) {
        Some(AttributeValue::S(value) | AttributeValue::N(value)) => Some(value),
        _ => None,
    };
    // An index gives its own keys and no other's.
    let list = if index.holds_listed_json() { index } else { Index::List };
    let [key, due, listed] = [Index::Primary, Index::Due, list]
        .map(|index| Some(Key::new(take(index.schema().partition)?, take(index.schema().sort)?)));
    let card = take(CARD);
    let filtered = match (index, &listed) {
        (Index::Filtered(filter), Some(place)) => [(filter, place.partition.clone())].into(),
        _ => (Filter::ALL.into_iter())
            .filter_map(|filter| Some((filter, take(Index::Filtered(filter).schema().partition)?)))
            .collect(),
    };
    Row {
        key: key.unwrap_or_else(|| Key::new("", "")),
        format: take(FORMAT).and_then(|n| n.parse().ok()).unwrap_or_default(),
        revision: take(REVISION).and_then(|n| n.parse().ok()).unwrap_or_default(),
        body: if index.holds_listed_json() { card.clone() } else { take(BODY) }.unwrap_or_default(),
        expires: take(EXPIRES).and_then(|n| n.parse().ok()).map(Time::from_seconds),
        order: take(Index::Order.schema().sort),
        due,
        listed: listed.map(|place| (place, card.unwrap_or_default())),
        filtered,
    }
}

#[cfg(test)]
mod tests {
    use aws_sdk_dynamodb::types::CancellationReason;
    use aws_sdk_dynamodb::types::error::TransactionCanceledException;

    use super::*;

    fn cancelled(codes: &[&str]) -> TableError {
        let reasons = codes.iter().map(|&code| CancellationReason::builder().code(code).build()).collect();
        let error = TransactionCanceledException::builder().set_cancellation_reasons(Some(reasons)).build();
        failure(Error::TransactionCanceledException(error))
    }

    #[test]
    fn a_conflict_is_not_mistaken_for_a_failed_condition() {
        assert_eq!(cancelled(&["None", "TransactionConflict"]), TableError::Conflict);
        assert_eq!(cancelled(&["TransactionConflict", "ConditionalCheckFailed"]), TableError::ConditionFailed(1));
        assert!(matches!(cancelled(&["ThrottlingError", "None"]), TableError::Unavailable(_)));
    }
}
