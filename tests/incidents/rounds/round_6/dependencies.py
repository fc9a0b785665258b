"""Round 6: what workloads depend on. The incidents are made up and model-labelled."""

import json

from rig import DAY, HOUR, Account, Ask, case, count, flat, gauge

GIB = 2**30


@case(region="eu-west-1")
def abandoned_cdc_slot_hoards_wal(a: Account) -> Ask:
    """A stopped CDC connector's slot holds WAL, and the database has under an hour of disk left. No alarm fires."""
    db = a.database("royalties-pg", storage=400, connections=110)
    front = a.load_balancer("artists").target_group("statements-tg", rate=700)
    api = a.ecs_service("statements-api", target_group=front, uses=[db])
    changes = a.stream("royalty-changes", shards=2, rate=9000)
    connector = a.ecs_service("debezium", tasks=1, uses=[db, changes], env={"SLOT_NAME": "debezium_royalties"})
    artwork = a.function("artwork-resize", rate=40, ms=600)
    a.alarm("royalties-pg-cpu", db["CPUUtilization"], ">", 85)
    a.alarm("statements-5xx", front["HTTPCode_Target_5XX_Count"], ">", 40)

    stopped = 19 * HOUR
    request = {"cluster": "prod", "service": connector.name, "desiredCount": 0}
    a.change(stopped + 1, "ecs:UpdateService", request, by="DataEng/ines")
    connector.running(stopped, 0, desired=0).event(stopped, "has reached a steady state.")
    connector.logs.silence(stopped).line(stopped, "<ts> INFO Stopping connector, slot debezium_royalties is kept")
    changes["IncomingRecords"].step(stopped, to=0)
    held = {
        "OldestReplicationSlotLag": flat(3e7, "Bytes", noise=0.002),
        "TransactionLogsDiskUsage": flat(2 * GIB, "Bytes", noise=0.002),
    }
    db.publish("AWS/RDS", {"DBInstanceIdentifier": db.name}, held)
    for series in held.values():
        series.ramp(stopped, add=173 * GIB)
    db["FreeStorageSpace"].ramp(stopped, to=7 * GIB)
    db.event(
        215,
        "The free storage capacity for DB instance royalties-pg is low at 10% of the provisioned storage "
        "[Provisioned Storage: 400.00 GB, Free Storage: 39.63 GB]. "
        "You may want to increase the provisioned storage to address this issue.",
        "low storage",
    )
    artwork.deploy(50)
    return Ask(
        ["about to go to bed, is royalties-pg ok to leave overnight?", "anything wrong in prod?"],
        "problem",
        cause=[db, connector],
        mechanism=[["storage", "disk", "free space", "slot", "transaction log", "TransactionLogs"]],
        not_blamed=[artwork, api],
    )


@case
def alter_waits_behind_forgotten_transaction(a: Account) -> Ask:
    """An ALTER TABLE waits for an idle transaction's metadata lock, and every query on the table waits behind it."""
    db = a.aurora("clinic-mysql", engine="aurora-mysql", connections=90)
    writer = db.instances[0]
    sessions = a.cache("portal-sessions")
    edge = a.load_balancer("patients")
    booking_tg = edge.target_group("booking-tg", rate=800, seconds=0.11)
    leaflets_tg = edge.target_group("leaflets-tg", rate=500, seconds=0.03)
    booking = a.ecs_service("booking", tasks=6, target_group=booking_tg, uses=[db, sessions])
    leaflets = a.ecs_service("leaflets", tasks=2, target_group=leaflets_tg, uses=[sessions])
    a.alarm("booking-latency", booking_tg["TargetResponseTime"], ">", 2)
    a.alarm("clinic-mysql-cpu", writer["CPUUtilization"], ">", 85)

    request = {"cluster": "prod", "taskDefinition": "schema-migrate:41", "count": 1, "launchType": "FARGATE"}
    a.change(28, "ecs:RunTask", request, by="deployer/github-actions")
    migration = a.log_group("/ecs/schema-migrate")
    migration.line(26.5, "<ts> INFO applying 0212: ALTER TABLE appointments ADD COLUMN interpreter_lang VARCHAR(8)")
    migration.emit(
        "<ts> WARN 0212 still running: state='Waiting for table metadata lock' "
        "blocker=thread 88213 user=analyst command=Sleep trx_state=RUNNING",
        1,
        at=25,
    )
    writer["DatabaseConnections"].ramp(26, over=3, to=600)
    writer["CPUUtilization"].step(26, times=0.3)
    writer["WriteIOPS"].step(26, times=0.15)
    writer["NetworkTransmitThroughput"].step(26, times=0.2)
    booking_tg["TargetResponseTime"].ramp(26, over=2, to=19)
    booking_tg["HTTPCode_Target_5XX_Count"].step(25, share=0.6)
    booking["CPUUtilization"].step(25, times=0.5)
    booking.logs.emit(
        "<ts> ERROR GET /slots failed: SQLSTATE[HY000]: 1205 Lock wait timeout exceeded; try restarting transaction "
        f"(host={db.address[1]} table=appointments)",
        120,
        at=25,
    )
    leaflets.deploy(33)
    return Ask(
        "booking just spins then errors, but db cpu is LOWER than normal?? whats going on",
        "problem",
        cause=[db, "schema-migrate"],
        mechanism=[["lock wait", "metadata lock", "locks", "locked", "blocking", "alter table", "migration"]],
        not_blamed=[leaflets, sessions],
    )


@case(region="us-west-2")
def on_demand_ceiling_meets_promotion(a: Account) -> Ask:
    """A maximum set on an on-demand table two days ago, to limit its cost, throttles reads once traffic passes it."""
    prices = a.table("fare-quotes", reads=24_000, writes=900)
    members = a.table("flyer-profiles", reads=2500, writes=200)
    search = a.function("fare-search", rate=1200, ms=70, timeout=10, uses=[prices, members])
    profile = a.function("profile-get", rate=300, ms=30, uses=[members])
    front = a.load_balancer("flights").target_group("fare-search-tg", rate=1200).register(search)
    a.alarm("fare-search-errors", search["Errors"], ">", 30)

    ceiling = {"tableName": prices.name, "onDemandThroughput": {"maxReadRequestUnits": 800}}
    a.change(2 * DAY + 90, "dynamodb:UpdateTable", ceiling, on=[prices], by="FinOps/marek")
    prices.set(OnDemandThroughput={"MaxReadRequestUnits": 800, "MaxWriteRequestUnits": -1})
    prices.publish("AWS/DynamoDB", {"TableName": prices.name}, {"OnDemandMaxReadRequestUnits": flat(800, period=5)})
    prices["OnDemandMaxReadRequestUnits"].silence(99 * DAY, 2 * DAY + 90)
    capped = count(0, sparse=True)
    a.metric("AWS/DynamoDB", "ReadMaxOnDemandThroughputThrottleEvents", {"TableName": prices.name}, capped)

    for series in (search["Invocations"], front["RequestCount"]):
        series.ramp(44, over=8, to=3600)
    members["ConsumedReadCapacityUnits"].ramp(44, over=8, times=2.5)
    prices["ConsumedReadCapacityUnits"].noise = 0.005
    prices["ConsumedReadCapacityUnits"].ramp(44, over=4, to=48_000)
    for series in (prices["ReadThrottleEvents"], capped):
        series.ramp(40, over=4, to=4200)
    for series in (search["Duration"], front["TargetResponseTime"]):
        series.ramp(40, over=4, times=12)
    search["Errors"].ramp(40, over=4, share=0.33)
    front.owner["HTTPCode_ELB_502_Count"].ramp(40, over=4, share=0.33)
    search.logs.emit(
        "[ERROR] ClientError: An error occurred (ThrottlingException) when calling the Query operation (reached max "
        "retries: 3): Throughput exceeds the maximum OnDemandThroughput configured on table or index",
        search["Errors"],
        at=40,
    )
    profile.deploy(65)
    return Ask(
        "sale email went out and a third of fare searches are 502ing. its all serverless, shouldnt it just scale",
        "problem",
        cause=[prices],
        mechanism=[["throttl", "OnDemandThroughput", "MaxReadRequestUnits", "maximum throughput"]],
        not_blamed=[profile, members],
    )


@case(region="ap-southeast-2")
def fat_value_fills_redis_network(a: Account) -> Ask:
    """A release reads one huge cached value on every request, and the Redis primary's network allowance runs out."""
    redis = a.cache("menu-redis", nodes=3)
    db = a.aurora("venues")
    edge = a.load_balancer("diners")
    browse_tg = edge.target_group("browse-tg", rate=2400, seconds=0.05)
    basket_tg = edge.target_group("basket-tg", rate=700, seconds=0.06)
    browse = a.ecs_service("browse", tasks=8, target_group=browse_tg, uses=[redis, db])
    basket = a.ecs_service("basket", target_group=basket_tg, uses=[redis])
    receipts = a.function("receipt-mailer", rate=60)
    receipts.consume(a.queue("receipts-out", rate=60))
    a.alarm("basket-5xx", basket_tg["HTTPCode_Target_5XX_Count"], ">", 20)
    a.alarm("menu-redis-cpu", redis["EngineCPUUtilization"], ">", 80)

    browse.deploy(82, env={"MENU_CACHE_LAYOUT": "single-document"})
    browse.logs.line(80, "<ts> INFO warmed key menus:all size_bytes=3911204")
    redis["NetworkBytesOut"].ramp(81, over=4, to=9.2e9).step(47, to=5.6e9)
    redis["EngineCPUUtilization"].ramp(81, over=4, to=31)
    redis["NetworkBandwidthOutAllowanceExceeded"].step(47, to=260_000)
    redis["CurrConnections"].step(46, times=3)
    redis["NewConnections"].step(46, times=25)
    browse["CPUUtilization"].ramp(81, over=4, times=1.5)
    browse_tg["TargetResponseTime"].step(79, times=1.8).step(47, to=1.5)
    basket_tg["TargetResponseTime"].step(47, to=0.7)
    browse_tg["HTTPCode_Target_5XX_Count"].step(46, share=0.2)
    basket_tg["HTTPCode_Target_5XX_Count"].step(46, share=0.12)
    timeout = f"<ts> ERROR RedisCommandTimeoutException: Command timed out host={redis.address[1]}"
    browse.logs.emit(f"{timeout} cmd=GET key=menus:all", 150, at=46)
    basket.logs.emit(f"{timeout} cmd=HGETALL key=basket:<hex>", basket_tg["HTTPCode_Target_5XX_Count"], at=46)
    return Ask(
        "paged for basket-5xx. nobody has touched basket in a week, why is it failing",
        "problem",
        cause=[redis, browse],
        mechanism=[["bandwidth", "allowance", "NetworkBytesOut", "network", "large key", "big key", "large value"]],
        not_blamed=[basket, db, receipts],
    )


@case(region="eu-central-1")
def subscription_policy_wrong_case_drops_parcels(a: Account) -> Ask:
    """A new filter policy spells the event in the wrong case, so one subscriber gets nothing. No alarm fires."""
    events = a.topic("order-lifecycle", rate=240)
    dead = a.queue("pick-requests-dlq", rate=0)
    picks = a.queue("pick-requests", rate=240, dead_letters=dead)
    archive = a.queue("bi-feed", rate=240)
    subscription = events.subscribe(picks)
    events.subscribe(archive)
    shop = a.ecs_service("shop-api", target_group=a.load_balancer("shop").target_group("shop-tg"), uses=[events])
    picker = a.function("warehouse-dispatch", rate=240, ms=200, uses=[a.table("pick-lists", writes=240)])
    loader = a.function("bi-loader", rate=30, ms=500)
    picker.consume(picks, batch=1)
    loader.consume(archive)
    a.alarm("pick-requests-age", picks["ApproximateAgeOfOldestMessage"], ">", 600)
    a.alarm("pick-requests-dlq-depth", dead["ApproximateNumberOfMessagesVisible"], ">", 0)
    a.alarm("order-lifecycle-failed", events["NumberOfNotificationsFailed"], ">", 0)
    shop.logs.emit("<ts> INFO published to order-lifecycle event_type=order_paid order=<n>", 12)

    at, policy = 96, json.dumps({"event_type": ["ORDER_PAID"]})
    request = {"subscriptionArn": subscription.arn, "attributeName": "FilterPolicy", "attributeValue": policy}
    a.change(at + 1, "sns:SetSubscriptionAttributes", request, on=[events], by="terraform/atlantis")
    attributes = subscription.data | {"FilterPolicy": policy, "FilterPolicyScope": "MessageAttributes"}
    described = {it.arn: it.data for it in events.children("sns:Subscription")} | {subscription.arn: attributes}
    a.reply("sns", "GetSubscriptionAttributes", lambda q: {"Attributes": described.get(q["SubscriptionArn"], {})})
    events["NumberOfNotificationsFilteredOut"].step(at, share=2)
    events["NumberOfNotificationsDelivered"].step(at, times=0.5)
    for name in (
        "NumberOfMessagesSent",
        "ApproximateNumberOfMessagesVisible",
        "ApproximateNumberOfMessagesNotVisible",
        "ApproximateAgeOfOldestMessage",
    ):
        picks[name].step(at, to=0)
    picks["NumberOfEmptyReceives"].step(at, times=3)
    picker["Invocations"].step(at, to=0)
    picker.uses[0]["ConsumedWriteCapacityUnits"].step(at, to=0)
    picker.logs.silence(at)
    loader.deploy(35)
    return Ask(
        "is warehouse-dispatch ok? floor lead says its weirdly quiet down there",
        "problem",
        cause=[events, subscription],
        mechanism=[["filter", "SetSubscriptionAttributes"]],
        not_blamed=[loader, shop, picker],
    )


@case(region="us-east-2")
def hardened_acl_eats_return_packets(a: Account) -> Ask:
    """A network ACL on the NAT gateway's subnet loses its rule for ephemeral ports, so no reply comes back."""
    nat = a.nat_gateway("egress-main")
    db = a.database("policies-db")
    edge = a.load_balancer("brokers")
    quotes_tg = edge.target_group("quoting-tg", rate=500, seconds=0.3)
    quoting = a.ecs_service("quoting", target_group=quotes_tg, uses=[db])
    documents = a.ecs_service("documents", target_group=edge.target_group("documents-tg", rate=300), uses=[db])
    texts = a.queue("renewal-texts", rate=50)
    sender = a.function("sms-sender", rate=50, ms=350, timeout=15, in_vpc=True)
    sender.consume(texts, batch=1)
    a.alarm("quoting-5xx", quotes_tg["HTTPCode_Target_5XX_Count"], ">", 25)
    a.alarm("sms-sender-errors", sender["Errors"], ">", 10)

    acl = f"acl-0{a.token(16)}"
    anywhere, inside = {"CidrBlock": "0.0.0.0/0"}, {"CidrBlock": "10.0.0.0/16"}
    allow, deny = {"RuleAction": "allow", "Protocol": "-1"}, {"RuleAction": "deny", "Protocol": "-1"}
    web = allow | anywhere | {"Protocol": "6", "Egress": False}
    entries = [
        allow | inside | {"RuleNumber": 90, "Egress": False},
        web | {"RuleNumber": 100, "PortRange": {"From": 443, "To": 443}},
        web | {"RuleNumber": 110, "PortRange": {"From": 80, "To": 80}},
        deny | anywhere | {"RuleNumber": 32767, "Egress": False},
        allow | anywhere | {"RuleNumber": 100, "Egress": True},
        deny | anywhere | {"RuleNumber": 32767, "Egress": True},
    ]
    described = {
        "NetworkAclId": acl,
        "VpcId": nat.data["VpcId"],
        "IsDefault": False,
        "Entries": entries,
        "Associations": [{"NetworkAclId": acl, "SubnetId": it.id} for it in a.subnets("public")],
        "Tags": [{"Key": "Name", "Value": "public-tier"}],
    }
    a.reply("ec2", "DescribeNetworkAcls", {"NetworkAcls": [described]})
    request = {"networkAclId": acl, "ruleNumber": 140, "egress": False}
    a.change(22, "ec2:DeleteNetworkAclEntry", request, on=[("AWS::EC2::NetworkAcl", acl)], by="SecOps/auto-remediate")

    nat["ConnectionAttemptCount"].step(21, times=1.8)
    for name in ("ConnectionEstablishedCount", "BytesInFromDestination"):
        nat[name].step(21, to=0)
    nat["BytesOutToDestination"].step(21, times=0.03)
    nat["ActiveConnectionCount"].ramp(21, over=6, times=0.02)
    quotes_tg["TargetResponseTime"].step(21, to=4.2)
    quotes_tg["HTTPCode_Target_5XX_Count"].step(21, share=0.8)
    for host in ("api.creditlens.example", "lookup.platecheck.example"):
        quoting.logs.emit(f"<ts> ERROR Connect to {host}:443 failed: connect timed out", 90, at=21)
    sender["Errors"].step(21, share=2)
    sender["Duration"].step(21, to=5000)
    sender.logs.emit("[ERROR] ConnectTimeout: Connection to rest.textline.example timed out.", sender["Errors"], at=21)
    texts["NumberOfMessagesDeleted"].step(21, to=0)
    texts["ApproximateNumberOfMessagesNotVisible"].ramp(21, over=2, to=50)
    texts["ApproximateNumberOfMessagesVisible"].ramp(21, to=1000)
    texts["ApproximateAgeOfOldestMessage"].ramp(21, to=21 * 60)
    documents.deploy(40)
    return Ask(
        "quoting and sms both broke at once, three vendors cant all be down. what happened",
        "problem",
        cause=[acl, "public-tier", nat],
        mechanism=[["NetworkAcl", "network acl", "nacl", "ephemeral", "return traffic"]],
        not_blamed=[documents, db],
    )


@case(region="ca-central-1")
def tidied_key_still_sealed_a_queue(a: Account) -> Ask:
    """A clean-up schedules the deletion of a KMS key that still encrypts a queue, and sends to the queue fail."""
    work = a.queue("claims-intake", rate=180)
    db = a.aurora("claims-store")
    front = a.load_balancer("members").target_group("submissions-tg", rate=450)
    api = a.ecs_service("submissions", target_group=front, uses=[work, db])
    worker = a.function("claim-scorer", rate=180, ms=400, uses=[db])
    worker.consume(work, batch=1)
    bastion = a.instance("ops-jump", type="t3.small", cpu=3)
    a.alarm("submissions-5xx", front["HTTPCode_Target_5XX_Count"], ">", 20)

    key = a.uuid()
    arn = a.arn("kms", f"key/{key}")
    work.data["Attributes"] |= {"KmsMasterKeyId": arn, "KmsDataKeyReusePeriodSeconds": "1800"}
    metadata = {"KeyId": key, "Arn": arn, "Description": "2022 pilot", "KeyManager": "CUSTOMER", "Enabled": False}
    metadata |= {"KeyState": "PendingDeletion", "DeletionDate": a.ago(58 - 7 * DAY)}
    a.reply("kms", "ListKeys", {"Keys": [{"KeyId": key, "KeyArn": arn}]})
    a.reply("kms", "DescribeKey", {"KeyMetadata": metadata})
    request = {"keyId": key, "pendingWindowInDays": 7}
    a.change(58, "kms:ScheduleKeyDeletion", request, on=[("AWS::KMS::Key", arn)], by="Admin/odile")

    # SQS goes on using its cached data key until the reuse period ends.
    at = 31
    front["HTTPCode_Target_5XX_Count"].step(at, share=0.4)
    api.logs.emit(
        f"<ts> ERROR POST /claims: SendMessage to claims-intake failed: KMS.KMSInvalidStateException: {arn} "
        "is pending deletion.",
        front["HTTPCode_Target_5XX_Count"],
        at=at,
    )
    for name in (
        "NumberOfMessagesSent",
        "ApproximateNumberOfMessagesVisible",
        "ApproximateNumberOfMessagesNotVisible",
        "ApproximateAgeOfOldestMessage",
    ):
        work[name].step(at, to=0)
    worker["Invocations"].step(at, to=0)
    worker.logs.silence(at)
    db.instances[0]["WriteIOPS"].step(at, times=0.6)
    bastion.stop(36, by="Admin/odile")
    return Ask(
        "members can log in and look around but submitting a claim 500s. no deploys today",
        "problem",
        cause=[key, arn, work],
        mechanism=[["kms", "encryption key"], ["deletion", "deleted", "disabled", "InvalidState"]],
        not_blamed=[bastion, db, worker],
    )


@case(region="eu-west-2")
def bank_refuses_lapsed_client_identity(a: Account) -> Ask:
    """The client certificate for a bank's API expires. Its caller catches the error and parks payouts, unalarmed."""
    a.nat_gateway("outbound")
    due = a.queue("payouts-due", rate=45)
    parked = a.queue("payouts-parked", rate=0)
    ledger = a.table("driver-balances", reads=900, writes=300)
    env = {"BANK_HOST": "faster.northbank.example", "CLIENT_IDENTITY_SECRET": "prod/northbank/mtls"}
    payer = a.function("payout-sender", rate=45, ms=900, in_vpc=True, uses=[ledger, parked], env=env)
    payer.consume(due, batch=1)
    front = a.load_balancer("drivers", certificate=a.certificate("drivers.cabco.example")).target_group("wallet-tg")
    wallet = a.ecs_service("wallet", target_group=front, uses=[ledger, due])
    a.alarm("payout-sender-errors", payer["Errors"], ">", 5)
    a.alarm("payouts-due-age", due["ApproximateAgeOfOldestMessage"], ">", 300)

    at = 140
    payer.logs.emit("[INFO] <ts> payout <uuid> accepted by faster.northbank.example", payer["Invocations"], until=at)
    payer.logs.emit(
        "[ERROR] <ts> payout <uuid> not sent, moved to payouts-parked: SSLError(host='faster.northbank.example', "
        "port=443): [SSL: SSLV3_ALERT_CERTIFICATE_EXPIRED] sslv3 alert certificate expired",
        payer["Invocations"],
        at=at,
    )
    payer["Duration"].step(at, to=110)
    parked["NumberOfMessagesSent"].shape(lambda ago, _: payer["Invocations"].filled * (ago <= at))
    parked.back_up(at)
    ledger["ConsumedWriteCapacityUnits"].step(at, times=0.85)
    accepted = a.metric("Cabco/Payouts", "Accepted", {"Bank": "northbank"}, count(45))
    accepted.step(at, to=0)
    wallet.deploy(55)
    return Ask(
        ["payouts all good? dashboards are green, just checking before handover", "is payout-sender healthy"],
        "problem",
        cause=[payer, "faster.northbank.example", "prod/northbank/mtls"],
        mechanism=[["certificate", "tls", "ssl"], ["expired", "expiry", "lapsed"]],
        not_blamed=[wallet, ledger, "drivers.cabco.example"],
    )


@case(region="eu-north-1")
def meter_platform_after_routine_upkeep(a: Account) -> Ask:
    """Nothing is wrong: a daily export loads the replica as it always does, and a rotation and a resize went well."""
    a.nat_gateway("meters-egress")
    readings = a.stream("meter-readings", shards=6, rate=42_000)
    latest = a.table("latest-reading", reads=5000, writes=42_000)
    ingest = a.function("reading-ingest", rate=420, ms=160, uses=[latest])
    ingest.consume(readings, batch=100)
    db = a.database("tariffs-db")
    replica = a.database("tariffs-db-reports", replica_of=db, cpu=12, connections=10)
    redis = a.cache("tariff-lookups")
    front = a.load_balancer("households").target_group("usage-tg", rate=900)
    a.ecs_service("usage-api", target_group=front, uses=[db, redis, latest])
    exporter = a.instance("settlement-export", cpu=8, uses=[replica])
    scratch = a.volume("export-scratch", exporter, size=300)
    a.alarm("usage-5xx", front["HTTPCode_Target_5XX_Count"], ">", 25)
    a.alarm("reading-ingest-lag", ingest["IteratorAge"], ">", 60_000)
    a.alarm("tariffs-replica-lag", replica["ReplicaLag"], ">", 120)

    replica["CPUUtilization"].recur(45, minutes=25, to=55)
    replica["ReadIOPS"].recur(45, minutes=25, times=5)
    replica["ReplicaLag"].recur(45, minutes=25, to=6)
    exporter["CPUUtilization"].recur(45, minutes=25, to=50)
    scratch["VolumeWriteOps"].recur(45, minutes=25, times=10)
    log = a.log_group("/ec2/settlement-export")
    for day in range(7):
        log.line(day * DAY + 45, "<ts> INFO daily export started")
        log.line(day * DAY + 20, "<ts> INFO daily export finished rows=<n> status=ok")
    a.metric("Meters/Fleet", "Reporting", {}, gauge(630_000, "Count", daily=0, noise=0.001))
    secret = a.arn("secretsmanager", "secret:prod/tariffs-db/app-Qx7bLm")
    a.change(75, "secretsmanager:RotateSecret", {"secretId": secret}, by="Admin/sunniva")
    a.change(130, "ec2:ModifyVolume", {"volumeId": scratch.id, "size": 300}, on=[scratch], by="Admin/sunniva")
    return Ask(
        ["rotated the tariffs-db password earlier, did that break anything?", "everything ok right now?"],
        "healthy",
    )
