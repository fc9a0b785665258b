"""Made-up incidents in compute and what stands in front of it. The cases are model-written and model-labelled."""

import json

from rig import DAY, HOUR, Account, Ask, case, count, flat


@case(region="eu-west-1")
def parcel_scans_discarded_by_mapping_pattern(a: Account) -> Ask:
    """A mapping was given a filter with the wrong case, so Lambda deletes most messages without invoking anything."""
    dead = a.queue("depot-scans-dlq", rate=0)
    scans = a.queue("depot-scans", rate=420, dead_letters=dead)
    history = a.table("parcel-history")
    intake = a.function("scanner-intake", rate=420, ms=35, uses=[scans])
    writer = a.function("tracking-writer", rate=420, ms=70, uses=[history])
    lookup = a.function("tracking-lookup", rate=650, ms=40, uses=[history])
    a.http_api("parcel-public", {"POST /scans": intake, "GET /parcels/{id}": lookup})
    mapping = writer.consume(scans, batch=1)
    a.alarm("tracking-writer-errors", writer["Errors"], ">", 10)
    a.alarm("depot-scans-age", scans["ApproximateAgeOfOldestMessage"], ">", 300)
    a.alarm("depot-scans-dlq-depth", dead["ApproximateNumberOfMessagesVisible"], ">", 0)
    intake.logs.emit("<ts> INFO queued scan parcel=P<n> kind=IN_TRANSIT", 9)
    intake.logs.emit("<ts> INFO queued scan parcel=P<n> kind=DELIVERED", 5)
    intake.logs.emit("<ts> INFO queued scan parcel=P<n> kind=RETURNED", 0.6)
    writer.logs.emit("<ts> INFO stored scan parcel=P<n> kind=IN_TRANSIT", 9, until=94)
    writer.logs.emit("<ts> INFO stored scan parcel=P<n> kind=DELIVERED", 5, until=94)
    writer.logs.emit("<ts> INFO stored scan parcel=P<n> kind=RETURNED", 0.6)

    pattern = json.dumps({"body": {"kind": ["InTransit", "Delivered", "RETURNED"]}})
    mapping.set(FilterCriteria={"Filters": [{"Pattern": pattern}]}, LastModified=a.ago(95))
    a.change(
        95,
        "lambda:UpdateEventSourceMapping20150331",
        {"uUID": mapping.name, "functionName": writer.name, "filterCriteria": {"filters": [{"pattern": pattern}]}},
        by="terraform/atlantis",
        response={"uUID": mapping.name, "functionArn": writer.arn, "eventSourceArn": scans.arn, "state": "Updating"},
    )
    writer["Invocations"].step(94, times=0.04)
    history["ConsumedWriteCapacityUnits"].step(94, times=0.04)
    lookup.deploy(38)
    return Ask(
        "is parcel tracking ok? nothing paged, just had a weird msg from support",
        "problem",
        cause=[writer, mapping],
        mechanism=[["filter", "UpdateEventSourceMapping", "event source mapping", "event-source mapping"]],
        not_blamed=[lookup, intake, history],
    )


@case
def seatmap_sockets_closed_before_balancer_expects(a: Account) -> Ask:
    """The balancer's idle timeout went from 60 to 600 seconds, past the app's 65, so it reuses closed connections."""
    front = a.load_balancer("boxoffice", certificate=a.certificate("tickets.larkhall.example"))
    seats_tg = front.target_group("seatmap-tg", rate=2600, seconds=0.06)
    exports_tg = front.target_group("exports-tg", rate=25, seconds=0.9, path="/exports/*")
    db = a.database("venues-pg")
    holds = a.cache("seat-holds")
    seats = a.ecs_service(
        "seatmap", tasks=6, target_group=seats_tg, uses=[db, holds], env={"HTTP_KEEP_ALIVE_TIMEOUT_MS": "65000"}
    )
    exports = a.ecs_service("promoter-exports", tasks=2, target_group=exports_tg, uses=[db])
    mailer = a.ecs_service("ticket-mailer", tasks=2)
    a.alarm("boxoffice-elb-5xx", front["HTTPCode_ELB_5XX_Count"], ">", 60, period=300, periods=2)
    a.alarm("seatmap-unhealthy-hosts", seats_tg["UnHealthyHostCount"], ">", 0)

    attributes = [{"key": "idle_timeout.timeout_seconds", "value": "600"}]
    request = {"loadBalancerArn": front.arn, "attributes": attributes}
    a.change(72, "elbv2:ModifyLoadBalancerAttributes", request, on=[front], by="PlatformAdmin/ingrid")
    a.reply(
        "elbv2",
        "DescribeLoadBalancerAttributes",
        {"Attributes": [{"Key": "idle_timeout.timeout_seconds", "Value": "600"}]},
    )
    front["HTTPCode_ELB_502_Count"].ramp(71, over=2, share=0.022)
    front["ActiveConnectionCount"].ramp(71, over=9, times=1.6)
    seats.logs.emit("<ts> INFO http stats keepAliveTimeout=65000 open_sockets=<ms>", 1)
    mailer.deploy(41)
    return Ask(
        "random 502s on boxoffice, retry always works, all targets green. what gives",
        "problem",
        cause=[front, seats],
        mechanism=[["idle", "keep-alive", "keepalive", "keep_alive", "keep alive", "ModifyLoadBalancerAttributes"]],
        not_blamed=[mailer, exports, db, holds],
    )


@case(region="us-west-2")
def quote_fleet_left_frozen_after_patching(a: Account) -> Ask:
    """Scaling was suspended for patching and never resumed; a traffic rise hours later saturates three hosts."""
    front = a.load_balancer("insure-web")
    tg = front.target_group("rating-tg", rate=1500, seconds=0.22)
    db = a.aurora("policies", readers=1)
    fleet = a.auto_scaling_group("rating-engine", size=3, maximum=14, target_group=tg, uses=[db], cpu=42)
    pdfs = a.function("quote-pdf", rate=40, ms=900)
    bastion = a.instance("ops-jumpbox", cpu=3)
    a.alarm("rating-p99-latency", tg["TargetResponseTime"], ">", 3, stat="p99", periods=5)
    a.scaling_alarms("rating-engine", fleet["CPUUtilization"])

    at, processes = 7 * HOUR + 20, ["AlarmNotification", "ScheduledActions", "AZRebalance"]
    request = {"autoScalingGroupName": fleet.name, "scalingProcesses": processes}
    a.change(at, "autoscaling:SuspendProcesses", request, on=[fleet], by="patching/monthly-runbook")
    reason = f"User suspended at {a.ago(at):%Y-%m-%dT%H:%M:%SZ}"
    fleet.set(SuspendedProcesses=[{"ProcessName": it, "SuspensionReason": reason} for it in processes])
    tg["RequestCount"].ramp(65, over=25, times=2.7)
    for host in fleet.instances:
        host["CPUUtilization"].ramp(65, over=22, to=98)
        host["NetworkIn"].ramp(65, over=25, times=2.5)
        host["NetworkOut"].ramp(65, over=25, times=2.2)
    tg["TargetResponseTime"].ramp(48, over=12, to=3.4)
    front["HTTPCode_ELB_504_Count"].ramp(42, over=8, share=0.02)
    fleet.logs.emit("<ts> WARN all 32 workers busy, request <uuid> waiting in accept queue", 70, at=47)
    pdfs.deploy(55)
    return Ask(
        "quotes are crawling since the promo mail went out. this normally just handles it??",
        "problem",
        cause=[fleet],
        mechanism=[["suspend", "suspension", "AlarmNotification"]],
        not_blamed=[pdfs, db, bastion],
    )


@case(region="eu-central-1")
def clinic_cluster_resolver_pods_starved(a: Account) -> Ask:
    """An add-on update cut CoreDNS's memory limit. Its pods are killed in turn, and the apps' lookups fail."""
    cluster = a.eks_cluster("clinic-prod")
    cluster.node_group("general", size=4)
    db = a.database("appointments-pg")
    front = a.load_balancer("patient-portal")
    tg = front.target_group("k8s-booking", rate=1100, seconds=0.12)
    for number in range(4):
        tg.add_target(f"10.0.{20 + 16 * (number % 3)}.{31 + number}", a.zones[number % 3])
    front.tags["elbv2.k8s.aws/cluster"] = tg.tags["elbv2.k8s.aws/cluster"] = cluster.name
    dns = cluster.workload("coredns", namespace="kube-system", pods=2)
    cluster.workload("booking", namespace="care")
    cluster.workload("reminders", namespace="care", pods=2)
    thumbnails = a.function("scan-thumbnails", rate=15, ms=600)
    a.alarm("clinic-prod-failed-nodes", cluster["cluster_failed_node_count"], ">", 0)
    a.alarm("appointments-pg-cpu", db["CPUUtilization"], ">", 90)

    values = json.dumps({"resources": {"limits": {"memory": "40Mi"}, "requests": {"memory": "40Mi"}}})
    request = {"name": cluster.name, "addonName": "coredns", "configurationValues": values}
    a.change(52, "eks:UpdateAddon", request, by="terraform/rightsizing")
    a.reply("eks", "ListAddons", {"addons": ["coredns"]})
    issue = {
        "code": "InsufficientNumberOfReplicas",
        "message": "The add-on is unhealthy because it doesn't have the desired number of replicas.",
    }
    addon = {
        "addonName": "coredns",
        "clusterName": cluster.name,
        "status": "DEGRADED",
        "addonVersion": "v1.11.4-eksbuild.2",
        "configurationValues": values,
        "modifiedAt": a.ago(52),
        "health": {"issues": [issue]},
    }
    a.reply("eks", "DescribeAddon", {"addon": addon})
    dns["pod_memory_utilization_over_pod_limit"].step(51, to=78).saw(51, every=4, to=100)
    dns["pod_number_of_container_restarts"].ramp(49, to=22)
    dns["service_number_of_running_pods"].step(49, to=1)
    tg["HTTPCode_Target_5XX_Count"].step(48, share=0.07)
    tg["TargetResponseTime"].step(48, times=5)
    host = db.address[1]
    cluster.logs.emit(f"<ts> care/booking ERROR dial tcp: lookup {host} on 172.20.0.10:53: i/o timeout", 60, at=48)
    cluster.logs.emit("<ts> care/reminders ERROR getaddrinfo EAI_AGAIN sms.gateway.example", 9, at=48)
    a.log_group(f"/aws/containerinsights/{cluster.name}/host").emit(
        "<ts> kernel: Memory cgroup out of memory: Killed process <n> (coredns) anon-rss:40312kB", 0.5, at=49
    )
    thumbnails.deploy(30)
    return Ask(
        "anything wrong with clinic-prod? about to hand over",
        "problem",
        cause=[cluster, "coredns"],
        mechanism=[["dns", "lookup", "resol"], ["memory", "oom", "40Mi", "restart", "addon", "add-on"]],
        not_blamed=[db, thumbnails],
    )


@case
def claims_workflow_step_output_outgrows_state(a: Account) -> Ask:
    """A release returns page text inline. The function succeeds, but long claims overflow the workflow's state."""
    fetch = a.function("claim-fetch", rate=30, ms=150)
    read = a.function("claim-ocr", rate=30, ms=1500, memory=2048)
    score = a.function("claim-score", rate=30, ms=300)
    ledger = a.table("claim-decisions")
    record = a.function("claim-record", rate=30, ms=60, uses=[ledger])
    flow = a.state_machine("claims-intake", [fetch, read, score, record], rate=30)
    other = a.state_machine("broker-statements", [a.function("statement-build", rate=4)], rate=4)
    for step in (fetch, read, score, record):
        a.alarm(f"{step.name}-errors", step["Errors"], ">", 5)

    read.deploy(2 * HOUR + 25)
    at = 2 * HOUR + 24
    flow.fail(
        at,
        "States.DataLimitExceeded",
        "The state/task 'claim-ocr' returned a result with a size exceeding the maximum number of bytes service limit.",
        share=0.3,
        step=read,
    )
    read.logs.emit("<ts> INFO claim C<n> done, returning text_ref=s3://claims-text/<hex>", 12, until=at)
    read.logs.emit("<ts> INFO claim C<n> done, returning text inline pages=3 bytes=41877", 8, at=at)
    read.logs.emit("<ts> INFO claim C<n> done, returning text inline pages=29 bytes=402113", 4, at=at)
    for series in (score["Invocations"], record["Invocations"], ledger["ConsumedWriteCapacityUnits"]):
        series.step(at, times=0.7)
    a.change(25, "lambda:TagResource20170331v2", {"resource": score.arn, "tags": {"cost-centre": "412"}}, on=[score])
    return Ask(
        ["claims-intake healthy? lambdas all look green to me", "quick check before i log off, is everything fine"],
        "problem",
        cause=[read],
        mechanism=[["DataLimitExceeded", "payload", "256", "too large", "size", "data limit"]],
        not_blamed=[fetch, score, record, ledger, other],
    )


@case
def recipe_site_edge_stops_absorbing_reads(a: Account) -> Ask:
    """The distribution was switched to the CachingDisabled policy, so the origin takes five times its traffic."""
    front = a.load_balancer("pantry-origin")
    tg = front.target_group("renderer-tg", rate=1600, seconds=0.14)
    db = a.database("recipes-mysql")
    renderer = a.ecs_service("page-renderer", target_group=tg, uses=[db], cpu=34)
    indexer = a.ecs_service("search-indexer", tasks=2)
    edge = a.distribution("www.pantrypal.example", front, rate=9000, certificate=a.certificate("*.pantrypal.example"))
    images = a.distribution("img.pantrypal.example", "pantry-photos.s3.amazonaws.com", rate=21_000)
    a.alarm("www-5xx-rate", edge["5xxErrorRate"], ">", 3)
    a.alarm("page-renderer-cpu", renderer["CPUUtilization"], ">", 85)

    policy = "4135ea2d-6df8-44a3-9df3-4b5a84be39ad"
    edge.data["DistributionConfig"]["DefaultCacheBehavior"]["CachePolicyId"] = policy
    edge.set(LastModifiedTime=a.ago(37))
    config = {"name": "Managed-CachingDisabled", "defaultTTL": 0, "maxTTL": 0, "minTTL": 0}
    described = {key[0].upper() + key[1:]: value for key, value in config.items()}
    a.reply(
        "cloudfront",
        "GetCachePolicy",
        {"CachePolicy": {"Id": policy, "LastModifiedTime": a.ago(900 * DAY), "CachePolicyConfig": described}},
    )
    behavior = {"targetOriginId": "main", "cachePolicyId": policy}
    request = {"id": edge.id, "distributionConfig": {"defaultCacheBehavior": behavior}}
    a.change(37, "cloudfront:UpdateDistribution", request, by="WebTeam/tomasz")
    edge["CacheHitRate"].ramp(36, over=3, to=0)
    tg["RequestCount"].ramp(36, over=3, times=5.5)
    renderer["CPUUtilization"].ramp(35, over=3, to=99)
    db["CPUUtilization"].ramp(35, over=3, times=1.9)
    tg["TargetResponseTime"].ramp(34, over=4, to=4.2)
    edge["OriginLatency"].ramp(34, over=4, to=4300)
    tg["HTTPCode_Target_5XX_Count"].ramp(33, over=3, share=0.16)
    edge["5xxErrorRate"].ramp(33, over=3, to=16)
    renderer.logs.emit("<ts> ERROR render queue full, shedding GET /recipes/<n> with 503", 200, at=33)
    indexer.deploy(44)
    return Ask(
        "site is falling over and renderer is pegged, are we being ddosed",
        "problem",
        cause=[edge],
        mechanism=[["cache", "caching", "hit rate", "hit ratio"]],
        not_blamed=[indexer, db, images],
    )


@case(region="ap-southeast-2")
def locker_route_loses_right_to_call_function(a: Account) -> Ask:
    """A clean-up removed the statement that lets the API invoke one function. Its route fails; it logs no errors."""
    codes = a.table("locker-codes")
    opener = a.function("door-open", rate=180, ms=90, uses=[codes])
    status = a.function("door-status", rate=520, ms=30, uses=[codes])
    booking = a.function("slot-book", rate=100, ms=140, uses=[codes])
    routes = {"POST /doors/open": opener, "GET /doors": status, "POST /slots": booking}
    api = a.rest_api("lockers-mobile", routes, rate=800)
    a.alarm("lockers-mobile-5xx", api["5XXError"], ">", 20, stat="Sum")
    a.alarm("door-open-errors", opener["Errors"], ">", 5, missing="notBreaching")

    request = {"functionName": opener.name, "statementId": "apigateway-prod-3f1c"}
    a.change(27, "lambda:RemovePermission20150331v2", request, on=[opener], by="SecurityAudit/policy-sweeper")
    opener["Invocations"].step(26, to=0)
    opener.logs.silence(26)
    api["5XXError"].step(26, share=0.225)
    api.logs.emit(
        '{"requestId":"<uuid>","ip":"<ip>","httpMethod":"POST","resourcePath":"/doors/open","status":"500",'
        '"responseLatency":"7","errorType":"API_CONFIGURATION_ERROR",'
        '"integrationError":"Invalid permissions on Lambda function"}',
        170,
        at=26,
    )
    booking.deploy(33)
    return Ask(
        "ppl stuck at lockers, app says internal server error. no lambda errors anywhere. was it the slot-book deploy?",
        "problem",
        cause=[opener],
        mechanism=[["permission", "resource policy", "resource-based", "not allowed", "not authorized"]],
        not_blamed=[booking, status, codes],
    )


@case(region="eu-west-2")
def lesson_calls_swallowed_by_wider_listener_rule(a: Account) -> Ask:
    """A help-centre rule was widened to /* ahead of the API's rule. API calls reach the wrong service and get 404s."""
    front = a.load_balancer("campus-edge", certificate=a.certificate("learn.quillon.example"))
    front.target_group("fallback-tg", rate=0).register(a.function("holding-page", rate=0))
    help_tg = front.target_group("helpcentre-tg", rate=120, seconds=0.03, path="/help/*")
    api_tg = front.target_group("lessons-tg", rate=1400, seconds=0.11, path="/api/*")
    db = a.database("courses-pg")
    helpcentre = a.ecs_service("helpcentre", tasks=2, cpu=6, target_group=help_tg)
    lessons = a.ecs_service("lessons-api", target_group=api_tg, uses=[db])
    grader = a.function("quiz-grader", rate=20)
    a.alarm("campus-target-5xx", front["HTTPCode_Target_5XX_Count"], ">", 30, missing="notBreaching")
    a.alarm("lessons-healthy-hosts", api_tg["HealthyHostCount"], "<", 2)

    help_tg.rule.set(Conditions=[{"Field": "path-pattern", "Values": ["/*"]}])
    request = {"ruleArn": help_tg.rule.arn, "conditions": [{"field": "path-pattern", "values": ["/*"]}]}
    a.change(22, "elbv2:ModifyRule", request, by="ContentOps/maeve")
    api_tg["RequestCount"].step(21, to=0)
    help_tg["RequestCount"].step(21, times=12.6)
    help_tg["HTTPCode_Target_4XX_Count"].step(21, share=0.92)
    helpcentre["CPUUtilization"].step(21, times=3)
    lessons["CPUUtilization"].step(21, to=1.5)
    db["CPUUtilization"].step(21, times=0.2)
    lessons.logs.silence(21)
    helpcentre.logs.emit('<ip> - - [<ts>] "GET /api/v2/lessons/<n> HTTP/1.1" 404 153', 250, at=21)
    grader.deploy(50)
    return Ask(
        "is lessons-api ok?",
        "problem",
        cause=[front, front.listener, help_tg.rule],
        mechanism=[["rule", "routing", "routed", "misrout", "path pattern", "path-pattern"]],
        not_blamed=[lessons, db, grader],
    )


@case(region="ca-central-1")
def rental_platform_ordinary_release_evening(a: Account) -> Ask:
    """Nothing is wrong: a release finished cleanly, a Spot task was replaced, and a daily job is running as usual."""
    front = a.load_balancer("rides-public")
    tg = front.target_group("rentals-tg", rate=1300, seconds=0.09)
    db = a.database("fleet-pg")
    rentals = a.ecs_service("bike-rentals", tasks=6, target_group=tg, uses=[db])
    pings = a.queue("dock-pings", rate=700)
    docks = a.ecs_service("dock-telemetry", tasks=3, uses=[pings])
    planner = a.auto_scaling_group("rebalance-planner", size=2, cpu=12)
    receipts = a.function("ride-receipts", rate=90, ms=210)
    a.http_api("receipts-public", {"GET /receipts/{id}": receipts})
    a.alarm("rentals-5xx", tg["HTTPCode_Target_5XX_Count"], ">", 25, missing="notBreaching")
    a.alarm("rentals-p99", tg["TargetResponseTime"], ">", 1.5, stat="p99")
    a.alarm("dock-pings-age", pings["ApproximateAgeOfOldestMessage"], ">", 300)
    a.scaling_alarms("bike-rentals", rentals["CPUUtilization"])

    rentals.deploy(46)
    rentals["CPUUtilization"].spike(45, 2, times=1.4)
    docks.stop_tasks(110, "spot", every=200, lived=3 * DAY)
    docks["RunningTaskCount"].spike(110, 1, to=2)
    docks.event(109.5, f"has started 1 tasks: (task {docks.tasks()[0].name}).").event(
        108, "has reached a steady state."
    )
    docks.tasks()[0].set(createdAt=a.ago(109.5), startedAt=a.ago(109))
    for host in planner.instances:
        host["CPUUtilization"].recur(28, minutes=50, to=72)
    planner.logs.line(28, "<ts> INFO daily plan started, 412 docks")
    a.metric("Rides", "TripsStarted", {"Env": "prod"}, count(85))
    a.metric("Rides", "DocksOffline", {"Env": "prod"}, flat(3))
    return Ask(
        ["shipped bike-rentals a bit ago, all good? want to go to bed", "anything broken in prod"],
        "healthy",
        not_blamed=[rentals, docks, planner],
    )
