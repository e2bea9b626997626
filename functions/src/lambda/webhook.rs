//! API Gateway or a function URL brings a delivery from GitHub.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use lambda_http::{Request, service_fn};
use the_loop_core::time::Time;

use super::environment::Environment;
use crate::clock::{Clock, SystemClock};
use crate::metrics::Metric;
use crate::secrets::WEBHOOK_SECRET;
use crate::store;
use crate::table::Table;
use crate::webhook::{Answer, Receiver};

const LONGEST_CONNECT: Duration = Duration::from_secs(1);

pub async fn main(environment: Environment) -> anyhow::Result<()> {
    let (table, secrets) = (environment.table(), environment.secrets()?);
    // The first delivery then finds the connection open. If this fails, that delivery opens its own.
    let connect = tokio::time::timeout(LONGEST_CONNECT, store::connect(&table));
    tokio::join!(secrets.require(WEBHOOK_SECRET), connect).0?;
    let receiver = Receiver { secrets, secret_name: WEBHOOK_SECRET.into() };
    let (environment, table, receiver) = (&environment, &table, &receiver);
    let handler = service_fn(|request: Request| async move {
        let start = Instant::now();
        let answer = handle(receiver, table, &request, SystemClock.now()).await;
        // Most deliveries only announce our own writes, and wait for nothing.
        if answer != Answer::Ignored {
            environment.measure(&[
                (Metric::AcknowledgementTime, start.elapsed().as_secs_f64() * 1000.0),
                (Metric::DeliveriesNotStored, f64::from(answer == Answer::Unavailable)),
            ]);
        }
        Ok::<_, Infallible>(answer.response().map(lambda_http::Body::from))
    });
    lambda_http::run(handler).await.map_err(|error| anyhow!(error))
}

pub async fn handle(receiver: &Receiver, table: &dyn Table, request: &Request, now: Time) -> Answer {
    let post = |event| async move { store::post(table, &event, now).await };
    receiver.receive(request.headers(), request.body(), now, post).await
}
