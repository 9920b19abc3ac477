// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The driver's events, passed on to the handlers of the core's objects. */
#include "verbs/verbs.h"

static void notify_completion(struct ib_cq *cq)
{
	if (cq->comp_handler)
		cq->comp_handler(cq, cq->cq_context);
}

static void notify_cq(struct ib_cq *cq, enum ib_event_type type)
{
	struct ib_event event = { .device = cq->device, .element.cq = cq, .event = type };

	if (cq->event_handler)
		cq->event_handler(&event, cq->cq_context);
}

static void notify_qp(struct ib_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->device, .element.qp = qp, .event = type };

	if (qp->event_handler)
		qp->event_handler(&event, qp->qp_context);
}

static void notify_srq(struct ib_srq *srq, enum ib_event_type type)
{
	struct ib_event event = { .device = srq->device, .element.srq = srq, .event = type };

	if (srq->event_handler)
		srq->event_handler(&event, srq->srq_context);
}

/* Events can come before the ib_device is registered, and after it is unregistered. */
static void notify_device(struct ib_device *ibdev, enum ib_event_type type)
{
	struct ib_event event = { .device = ibdev, .event = type };

	if (!ib_device_try_get(ibdev))
		return;
	ib_dispatch_event(&event);
	ib_device_put(ibdev);
}

void hnsx_notify(void *owner, enum hnsx_event event)
{
	switch (event) {
	case HNSX_EVENT_CQ_COMPLETION:
		notify_completion(owner);
		break;
	case HNSX_EVENT_CQ_ERROR:
		notify_cq(owner, IB_EVENT_CQ_ERR);
		break;
	case HNSX_EVENT_QP_ESTABLISHED:
		notify_qp(owner, IB_EVENT_COMM_EST);
		break;
	case HNSX_EVENT_QP_DRAINED:
		notify_qp(owner, IB_EVENT_SQ_DRAINED);
		break;
	case HNSX_EVENT_QP_FATAL:
		notify_qp(owner, IB_EVENT_QP_FATAL);
		break;
	case HNSX_EVENT_QP_INVALID_REQUEST:
		notify_qp(owner, IB_EVENT_QP_REQ_ERR);
		break;
	case HNSX_EVENT_QP_ACCESS_ERROR:
		notify_qp(owner, IB_EVENT_QP_ACCESS_ERR);
		break;
	case HNSX_EVENT_QP_LAST_WQE:
		notify_qp(owner, IB_EVENT_QP_LAST_WQE_REACHED);
		break;
	case HNSX_EVENT_SRQ_LIMIT:
		notify_srq(owner, IB_EVENT_SRQ_LIMIT_REACHED);
		break;
	case HNSX_EVENT_SRQ_ERROR:
		notify_srq(owner, IB_EVENT_SRQ_ERR);
		break;
	case HNSX_EVENT_DEVICE_FATAL:
		notify_device(owner, IB_EVENT_DEVICE_FATAL);
		break;
	}
}
