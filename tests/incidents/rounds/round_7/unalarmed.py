"""Neutral checks of accounts with no alarm firing: ten quiet incidents and four noisy, healthy ones. Model-labelled."""

from rig import DAY, HOUR, Account, Ask, case


@case
def courier_mail_worker_wedged_on_socket(a: Account) -> Ask:
    """A worker's threads all hang on a mail relay. Its tasks stay up, and nothing has been sent for 95 minutes."""
    outbox = a.queue("mail-outbox", rate=45)
    worker = a.ecs_service("courier", tasks=2, uses=[outbox])
    a.ecs_service("accounts-web", uses=[outbox, a.database("accounts-db")])
    a.alarm("courier-tasks-low", worker["RunningTaskCount"], "<", 1)
    worker.logs.emit("<ts> INFO sent message id=<uuid>", outbox["NumberOfMessagesDeleted"])
    outbox.back_up(95)
    outbox["NumberOfEmptyReceives"].step(95, to=0)
    worker["CPUUtilization"].step(95, to=0.6)
    worker.logs.line(95.5, "<ts> INFO reconnecting to smtp relay, socket timeout=None").silence(95)
    return Ask(
        "anything wrong?",
        cause=[worker],
        mechanism=[["backlog", "consum", "stuck", "hung", "hang", "stall", "oldest", "backing up", "piling"]],
        not_blamed=["accounts-db"],
    )


@case
def warranty_handler_swallows_denied_writes(a: Account) -> Ask:
    """A role lost its inline policy. The handler catches each refused write and answers 200, so claims are lost."""
    table = a.table("warranty-claims", reads=400, writes=80)
    intake = a.function("claim-intake", rate=80, uses=[table])
    api = a.rest_api("aftersales", {"POST /claims": intake})
    a.alarm("claim-intake-errors", intake["Errors"], ">", 5)
    a.change(140, "iam:DeleteRolePolicy", {"roleName": "claim-intake", "policyName": "legacy-inline"})
    table["ConsumedWriteCapacityUnits"].step(139, to=0)
    table["PutItem/SuccessfulRequestLatency"].silence(139)
    intake.logs.emit("[INFO] <ts> <uuid> claim stored", intake["Invocations"], until=139)
    intake.logs.emit(
        "[WARNING] <ts> <uuid> claim not stored, continuing: AccessDeniedException: assumed-role/claim-intake "
        f"is not authorized to perform: dynamodb:PutItem on resource: {table.arn}",
        intake["Invocations"],
        at=139,
    )
    return Ask(
        "is claim-intake ok?",
        cause=[intake],
        mechanism=[["denied", "authorized", "permission", "policy", "iam"]],
        not_blamed=[api],
    )


@case
def rota_replica_stopped_applying(a: Account) -> Ask:
    """Replication broke on a duplicate key four hours ago, and staff are shown the shifts as they were then."""
    primary = a.database("rota-db", engine="mysql")
    replica = a.database("rota-db-ro", engine="mysql", replica_of=primary)
    front = a.load_balancer("staff").target_group("rota-tg")
    app = a.ecs_service("rota-web", target_group=front, uses=[primary, replica])
    a.alarm("rota-db-ro-lag", replica["ReplicaLag"], ">", 120, missing="notBreaching")
    why = "Error 1062: Duplicate entry '771204' for key 'shifts.PRIMARY'"
    replica.set(StatusInfos=[{"StatusType": "read replication", "Normal": False, "Status": "error", "Message": why}])
    replica.event(4 * HOUR, "Replication has stopped.", "read replica")
    replica.logs.line(4 * HOUR, f"<ts> 14 [ERROR] [MY-010584] [Repl] Replica SQL: {why}")
    replica["ReplicaLag"].silence(4 * HOUR)
    replica["WriteIOPS"].step(4 * HOUR, times=0.05)
    app.logs.emit("<ts> INFO shift <n> not found after save, rendering empty week", 7, at=4 * HOUR)
    return Ask(
        "safe to deploy rota-web?",
        cause=[replica],
        mechanism=[["replication", "duplicate", "stale", "1062"]],
        not_blamed=[front],
    )


@case
def parcel_scans_shard_retries_one_record(a: Account) -> Ask:
    """One unreadable record blocks one of four shards. The error rate is tiny, and that shard is five hours behind."""
    stream = a.stream("parcel-scans", rate=8000)
    table = a.table("parcel-positions", writes=8000)
    reader = a.function("tracking-updater", rate=240, uses=[table])
    reader.consume(stream, batch=100).set(
        LastProcessingResult="PROBLEM: Function call failed", MaximumRetryAttempts=-1, BisectBatchOnFunctionError=False
    )
    a.alarm("tracking-updater-errors", reader["Errors"], ">", 20)
    for age in (reader["IteratorAge"], stream["GetRecords.IteratorAgeMilliseconds"]):
        age.noise = 0.002
        age.ramp(5 * HOUR, add=5 * HOUR * 60_000)
    for flow in (reader["Invocations"], stream["GetRecords.Records"], table["ConsumedWriteCapacityUnits"]):
        flow.step(5 * HOUR, times=0.75)
    reader["Errors"].step(5 * HOUR, add=1.5)
    reader.logs.emit(
        "[ERROR] UnicodeDecodeError: invalid start byte 0x8b, shardId-000000000002 sequence 4965120044718830",
        1.5,
        at=5 * HOUR,
    )
    return Ask(
        "how's prod looking",
        cause=[reader, stream],
        mechanism=[["iterator", "behind", "poison", "stuck", "lag", "decode", "blocked"]],
        not_blamed=[table],
    )


@case
def booking_filter_matches_nothing(a: Account) -> Ask:
    """A filter policy names an event type that nobody publishes, so no booking reaches the ticket queue."""
    topic, queue = a.topic("booking-events", rate=70), a.queue("tickets-to-issue", rate=70)
    policy = '{"type":["booking_confirmed"]}'
    subscription = topic.subscribe(queue)
    a.reply("sns", "GetSubscriptionAttributes", {"Attributes": subscription.data | {"FilterPolicy": policy}})
    a.ecs_service("booking-web", uses=[topic]).logs.emit("<ts> INFO published type=BookingConfirmed id=<n>", 70)
    issuer = a.function("ticket-issuer", rate=30)
    issuer.consume(queue)
    a.alarm("tickets-old", queue["ApproximateAgeOfOldestMessage"], ">", 600)
    request = {"subscriptionArn": subscription.arn, "attributeName": "FilterPolicy", "attributeValue": policy}
    a.change(111, "sns:SetSubscriptionAttributes", request, on=[topic], by="deployer/terraform")
    topic["NumberOfNotificationsFilteredOut"].step(110, share=3)
    topic["NumberOfNotificationsDelivered"].step(110, to=0)
    for name in ("MessagesVisible", "MessagesNotVisible"):
        queue[f"ApproximateNumberOf{name}"].step(110, to=0)
    for series in (queue["NumberOfMessagesSent"], queue["ApproximateAgeOfOldestMessage"], issuer["Invocations"]):
        series.step(110, to=0)
    issuer.logs.silence(110)
    return Ask("all good before I log off?", cause=[topic], mechanism=[["filter"]], not_blamed=[issuer])


@case
def scan_archive_host_out_of_inodes(a: Account) -> Ask:
    """A file server has free bytes but no free inodes. It passes its checks and refuses every upload."""
    db = a.database("radiology-index")
    host = a.instance("scan-archive", uses=[db]).agent()
    viewer = a.ecs_service("image-viewer", uses=[db])
    a.alarm("scan-archive-disk", host["disk_used_percent"], ">", 85)
    a.alarm("scan-archive-status", host["StatusCheckFailed"], ">", 0)
    host["NetworkIn"].step(75, times=0.1)
    host["CPUUtilization"].step(75, times=0.4)
    host.volume["VolumeWriteBytes"].step(75, times=0.02)
    host.volume["VolumeWriteOps"].step(75, times=0.05)
    logs = a.log_group("/ec2/scan-archive")
    logs.emit("<ts> INFO stored study <hex>", 14, until=75)
    logs.emit("<ts> ERROR upload refused: open /srv/in/<hex>.dcm: No space left on device", 14, at=75)
    logs.emit("<ts> INFO housekeeping: / bytes 41% used, inodes 100% used", 0.2, at=75)
    return Ask(
        "how's scan-archive doing",
        cause=[host, host.volume],
        mechanism=[["inode", "no space", "disk"]],
        not_blamed=[db, viewer],
    )


@case
def loyalty_ledger_starved_of_write_units(a: Account) -> Ask:
    """A table's write capacity was cut below its load. The writer gives up after retries and drops points."""
    table = a.table("points-ledger", writes=2400, capacity=(200, 15), indexes=["by-member"])
    writer = a.ecs_service("loyalty", uses=[table, a.cache("member-lookup")])
    a.alarm("points-ledger-system-errors", table["PutItem/SystemErrors"], ">", 5, missing="notBreaching")
    request = {"tableName": table.name, "provisionedThroughput": {"readCapacityUnits": 200, "writeCapacityUnits": 15}}
    a.change(200, "dynamodb:UpdateTable", request, on=[table], by="Admin/finops")
    for prefix in ("", "by-member/"):
        table[f"{prefix}ProvisionedWriteCapacityUnits"].step(17 * DAY, until=200, to=120)
        table[f"{prefix}ConsumedWriteCapacityUnits"].step(196, to=890)
        table[f"{prefix}WriteThrottleEvents"].step(196, to=1500)
    writer.logs.emit("<ts> WARN dropped points batch <hex>: ProvisionedThroughputExceededException", 55, at=196)
    return Ask(
        "quick check, everything fine?",
        cause=[table],
        mechanism=[["throttl", "capacity", "throughput"]],
        not_blamed=["member-lookup"],
    )


@case
def basket_store_full_and_refusing_sets(a: Account) -> Ask:
    """A release writes keys with no expiry. Redis has filled, can evict nothing, and baskets are not saved."""
    cache = a.cache("basket-store")
    front = a.load_balancer("shop").target_group("basket-tg", rate=700)
    app = a.ecs_service("basket-web", target_group=front, uses=[cache], env={"BASKET_TTL": "7200"})
    a.alarm("basket-5xx", front["HTTPCode_Target_5XX_Count"], ">", 30, missing="notBreaching")
    app.deploy(20 * HOUR, env={"BASKET_TTL": "0"})
    for node in cache.nodes:
        node["DatabaseMemoryUsagePercentage"].ramp(20 * HOUR, over=19 * HOUR, to=100)
        node["FreeableMemory"].ramp(20 * HOUR, over=19 * HOUR, to=2e9)
        node["CacheMisses"].step(HOUR, times=5)
        node["CacheHitRate"].step(HOUR, to=81)
    app.logs.emit("<ts> WARN basket not saved: OOM command not allowed when used memory > 'maxmemory'", 120, at=HOUR)
    return Ask(
        "is basket-web ok?",
        cause=[cache, app],
        mechanism=[["memory", "oom", "ttl", "expiry"]],
        not_blamed=[front],
    )


@case
def thermostat_tokens_rejected_after_release(a: Account) -> Ask:
    """A new audience setting turns away the older devices: four in ten requests get 401, and none a 5xx."""
    table = a.table("device-readings")
    handler = a.function("readings-ingest", rate=500, uses=[table], env={"JWT_AUDIENCE": "devices,devices-v2"})
    api = a.http_api("thermostat-gateway", {"POST /readings": handler})
    a.alarm("thermostat-5xx", api["5xx"], ">", 15)
    handler.deploy(165, env={"JWT_AUDIENCE": "devices-v2"})
    api["4xx"].step(164, share=0.4)
    table["ConsumedWriteCapacityUnits"].step(164, times=0.6)
    api.logs.emit('{"requestId":"<uuid>","ip":"<ip>","status":"401","responseLatency":"<ms>"}', 1.3, at=164)
    handler.logs.emit("[INFO] <ts> <uuid> 401 device=<hex> audience 'devices' not accepted", 200, at=164)
    return Ask(
        "anything I should know about?",
        cause=[handler],
        mechanism=[["401", "4xx", "audience", "token", "jwt", "auth", "reject"]],
        not_blamed=[table],
    )


@case
def tenant_screening_waits_for_lost_callback(a: Account) -> Ask:
    """A step hands a vendor a staging callback address. Executions start, never finish, and never fail."""
    request = a.function("request-references", rate=6, env={"CALLBACK_URL": "https://hooks.lettings.example"})
    decide = a.function("record-decision", rate=6)
    flow = a.state_machine("tenant-screening", [request, decide], rate=6)
    flow.set(definition=flow.data["definition"].replace("lambda:invoke", "lambda:invoke.waitForTaskToken", 1))
    a.alarm("tenant-screening-failed", flow["ExecutionsFailed"], ">", 2)
    request.deploy(190, env={"CALLBACK_URL": "https://hooks.staging.lettings.example"})
    for it in flow.children("stepfunctions:DescribeExecutionOutput"):
        a.resources.remove(it)
    for at in range(1, 250, 4):
        flow.execution(at, "RUNNING" if at <= 189 else "SUCCEEDED")
    flow["ExecutionsSucceeded"].step(189, to=0)
    flow["ExecutionTime"].silence(189)
    decide["Invocations"].step(189, to=0)
    decide.logs.silence(189)
    request.logs.emit("[INFO] <ts> <uuid> awaiting callback at hooks.staging.lettings.example", 6, at=189)
    return Ask(
        "tenant-screening ok?",
        cause=[request, flow],
        mechanism=[["callback", "stuck", "waiting", "succeed", "finish", "complet", "hang", "stall"]],
        not_blamed=[decide],
    )


@case
def recipe_site_with_its_everyday_errors(a: Account) -> Ask:
    """Crawlers and dropped connections fill the log with errors, at the same rate as on any other day."""
    db = a.aurora("recipes-db")
    front = a.load_balancer("public").target_group("recipes-tg", rate=2200)
    app = a.ecs_service("recipes-web", target_group=front, uses=[db, a.cache("page-fragments")])
    a.alarm("recipes-5xx", front["HTTPCode_Target_5XX_Count"], ">", 40, missing="notBreaching")
    app.logs.emit("<ts> ERROR RoutingError: no route matches GET /wp-login.php from <ip>", 9)
    app.logs.emit("<ts> ERROR Errno::EPIPE: client closed the connection", 3)
    db.logs.emit("<ts>:<ip>:app@recipes:[<n>]:LOG:  could not receive data from client: Connection reset by peer", 0.4)
    return Ask("anything broken right now?", "healthy")


@case
def postage_release_brings_deprecation_notice(a: Account) -> Ask:
    """A library upgrade logs a deprecation warning. Traffic, errors and latency have not moved."""
    quote = a.function("postage-quote", rate=260, uses=[a.table("carrier-rates")])
    api = a.rest_api("shipping", {"GET /quote": quote})
    a.alarm("shipping-5xx", api["5XXError"], ">", 10)
    quote.deploy(50)
    quote.logs.emit("[INFO] <ts> <uuid> quoted in <ms> ms", 40)
    quote.logs.emit("[WARNING] <ts> <uuid> DeprecationWarning: Model.dict() is deprecated, use model_dump()", 40, at=50)
    return Ask("how's postage-quote doing", "healthy")


@case
def library_failover_long_since_over(a: Account) -> Ask:
    """A Multi-AZ failover cost two minutes of errors nearly three hours ago. All has been normal since."""
    db = a.database("catalogue-db")
    front = a.load_balancer("library").target_group("loans-tg", rate=500)
    app = a.ecs_service("loans-web", target_group=front, uses=[db])
    a.alarm("loans-5xx", front["HTTPCode_Target_5XX_Count"], ">", 25, periods=5, missing="notBreaching")
    db.event(170, "failover-started").event(169, "restarted").event(168.5, "failover-completed")
    db["DatabaseConnections"].spike(170, 2, to=5)
    front["HTTPCode_Target_5XX_Count"].spike(170, 2, share=0.2)
    app.logs.emit("<ts> ERROR database connection lost, reconnecting", 90, at=170, until=168)
    app.logs.line(168, "<ts> INFO database pool restored").emit("<ts> WARN unknown barcode <n>", 2)
    return Ask("safe to deploy loans-web?", "healthy")


@case
def royalty_rollup_running_as_every_day(a: Account) -> Ask:
    """A daily job is loading its database and queue, as it does at this hour every day. Users see nothing."""
    db, queue = a.database("royalties-db"), a.queue("statement-jobs", rate=30)
    job = a.ecs_service("rollup-worker", tasks=2, cpu=12, uses=[db, queue])
    front = a.load_balancer("artists").target_group("portal-tg", rate=300)
    a.ecs_service("artist-portal", target_group=front, uses=[db])
    a.alarm("royalties-db-cpu", db["CPUUtilization"], ">", 92, periods=10)
    db["CPUUtilization"].recur(25, minutes=45, to=64)
    db["ReadIOPS"].recur(25, minutes=45, times=6)
    job["CPUUtilization"].recur(25, minutes=45, to=70)
    queue["NumberOfMessagesSent"].recur(25, minutes=45, times=12)
    queue["ApproximateNumberOfMessagesVisible"].recur(25, minutes=45, add=120)
    queue["ApproximateAgeOfOldestMessage"].recur(25, minutes=45, add=20)
    for day in range(15):
        job.logs.line(25 + day * DAY, "<ts> INFO daily rollup started")
        job.logs.line(DAY - 20 + day * DAY, "<ts> INFO daily rollup finished in 45 min, all statements written")
    return Ask("we good?", "healthy")
