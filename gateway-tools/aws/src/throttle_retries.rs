//! More attempts for a call that AWS throttles.
//!
//! An incident brings many callers to one quota, and the SDK's three attempts are over in about
//! two seconds. Other failures keep those three, so that an outage is still reported at once.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use aws_config::{SdkConfig, retry::RetryConfig};
use aws_smithy_runtime::client::retries::{TokenBucket, classifiers::run_classifiers_on_ctx};
use aws_smithy_runtime_api::{
    box_error::BoxError,
    client::{
        interceptors::{Intercept, context::FinalizerInterceptorContextRef},
        orchestrator::Metadata,
        retries::classifiers::{RetryAction, RetryReason},
        runtime_components::RuntimeComponents,
    },
};
use aws_smithy_types::{config_bag::ConfigBag, retry::ErrorKind};
use tokio::time::Instant;

/// With jitter, nine attempts take about 15 s, which is inside a tool's deadline.
const TIMES_THE_ATTEMPTS: u32 = 3;
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// If AWS served the same operation this recently, the quota is crowded and not closed. The call
/// will get its turn, so it has twice the attempts, which last until the tool's deadline.
const LATELY: Duration = Duration::from_secs(10);

/// Changes the retry settings of one client's calls, once they have been throttled.
#[derive(Debug)]
pub(crate) struct ThrottleRetries {
    usual: RetryConfig,
    /// When each operation last succeeded.
    served: Mutex<HashMap<String, Instant>>,
}

impl ThrottleRetries {
    pub(crate) fn beyond(config: &SdkConfig) -> Self {
        let usual = config.retry_config().cloned().unwrap_or_else(RetryConfig::standard);
        Self { usual, served: Mutex::default() }
    }

    fn retries(&self, is_crowded: bool) -> RetryConfig {
        let times = if is_crowded { 2 * TIMES_THE_ATTEMPTS } else { TIMES_THE_ATTEMPTS };
        (self.usual.clone())
            .with_max_attempts(self.usual.max_attempts().saturating_mul(times))
            .with_max_backoff(self.usual.max_backoff().min(LONGEST_PAUSE))
    }
}

impl Intercept for ThrottleRetries {
    fn name(&self) -> &'static str {
        "ThrottleRetries"
    }

    fn read_after_attempt(
        &self,
        attempt: &FinalizerInterceptorContextRef<'_>,
        components: &RuntimeComponents,
        call: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let operation = call.load::<Metadata>().map(Metadata::name).unwrap_or_default();
        let mut served = self.served.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Ok(_)) = attempt.output_or_error() {
            served.insert(operation.into(), Instant::now());
        } else if let RetryAction::RetryIndicated(RetryReason::RetryableError { kind, .. }) =
            run_classifiers_on_ctx(components.retry_classifiers(), attempt.inner())
            && kind == ErrorKind::ThrottlingError
            && self.usual.has_retry()
        {
            let is_crowded = served.get(operation).is_some_and(|at| at.elapsed() < LATELY);
            call.interceptor_state().store_put(self.retries(is_crowded));
            // The SDK allows a process about 100 retries for each service, over all accounts, and
            // earns them back slowly. One crowded minute would leave a warm function with none.
            call.interceptor_state().store_put(TokenBucket::unlimited());
        }
        Ok(())
    }
}
