#include "transport.h"

#include "peer.h"

static void notify_meter(const tlscost_peer *peer, void (*event)(void *context))
{
    if (event != NULL) {
        event(peer->meter.context);
    }
}

int tlscost_unbilled_send(void *context, const unsigned char *data, size_t size)
{
    tlscost_peer *peer = context;
    notify_meter(peer, peer->meter.pause);
    const int count = peer->port.send(peer->port.context, data, size);
    if (count > 0 && (size_t)count > peer->observed.largest_send) {
        peer->observed.largest_send = (size_t)count;
    }
    if (count > 0 && peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        peer->observed.handshake_bytes_sent += (size_t)count;
        peer->awaits_answer = true;
    } else if (count > 0 && peer->outgoing != NULL) {
        peer->outgoing->wire_bytes += (size_t)count;
    }
    notify_meter(peer, peer->meter.resume);
    return count;
}

int tlscost_unbilled_receive(void *context, unsigned char *data, size_t size)
{
    tlscost_peer *peer = context;
    notify_meter(peer, peer->meter.pause);
    if (peer->awaits_answer && peer->phase == TLSCOST_PHASE_HANDSHAKE) {
        peer->observed.round_trips++;
        peer->awaits_answer = false;
    }
    const int count = peer->port.receive(peer->port.context, data, size);
    notify_meter(peer, peer->meter.resume);
    return count;
}
