// Draws a `LongLook`. The system adds the notification's buttons below it.

import SwiftUI
import UserNotifications
import WatchKit
import WristpassKit

final class LongLookController: WKUserNotificationHostingController<LongLookView> {
    private var look = LongLook()

    override var body: LongLookView { LongLookView(look: look) }

    override func didReceive(_ notification: UNNotification) {
        look.add(Push(userInfo: notification.request.content.userInfo), on: .current())
        if look.whyOnlyReview != nil { notificationActions = [BannerAction.review.action] }
    }
}

struct LongLookView: View {
    let look: LongLook

    var body: some View {
        VStack(alignment: .leading, spacing: 10) {
            ForEach(look.requests) { request in
                VStack(alignment: .leading, spacing: 4) {
                    Text(request.title).font(.headline)
                    if let risk = request.risk {
                        RiskNote(risk: risk, namesRoutine: true)
                    }
                    RowsView(rows: request.rows)
                    OriginText(origin: request.origin)
                }
            }
            if let reason = look.whyOnlyReview {
                Text(reason).font(.footnote)
            }
        }
        .frame(maxWidth: .infinity, alignment: .leading)
    }
}
