package sim

import "time"

// render returns the envelope for a draft, valid until the next call.
func (w *world) render(d draft, seq int64) []byte {
	j := &w.scratch
	j.b = w.appendULID(append(j.b[:0], `{"id":"`...))
	j.string(`","type":`, typeNames[d.typ]).
		int(`,"version":"2026-09","sequence":`, seq).
		time(`,"occurred_at":`, w.now).
		int(`,"integration":{"id":`, w.cfg.IntegrationID).string(`,"slug":`, w.cfg.Slug).raw(`}`)

	p := d.property
	if p == nil {
		j.raw(`,"property":null`)
	} else {
		j.int(`,"property":{"doorloom_id":`, p.id).
			nullable(`,"external_id":`, p.alias).
			int(`,"master_property_id":`, p.master.id).raw(`}`)
	}
	if d.typ.dated() {
		j.date(`,"window":{"from":`, d.window.from).date(`,"to":`, d.window.to).raw(`}`)
	} else {
		j.raw(`,"window":null`)
	}

	j.raw(`,"data":`)
	switch d.typ {
	case availabilityChanged:
		writeAvailability(j, p, d.window)
	case ratesChanged:
		writeRates(j, p, d.window)
	case restrictionsChanged:
		writeRestrictions(j, p, d.window)
	case inventoryChanged:
		writeInventory(j, p)
	case propertyChanged:
		writeProperty(j, p)
	case bookingChanged:
		writeBooking(j, d.booking)
	case ping:
		j.raw(`[]`) // PHP's spelling of an empty object
	}
	return j.raw(`}`).b
}

// appendULID writes the time in milliseconds, then 80 random bits.
func (w *world) appendULID(b []byte) []byte {
	b = appendBase32(b, uint64(w.now/instant(time.Millisecond)), 10)
	return appendBase32(appendBase32(b, w.rng.Uint64(), 8), w.rng.Uint64(), 8)
}

func appendBase32(b []byte, n uint64, digits int) []byte {
	const crockford = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	for shift := 5 * (digits - 1); shift >= 0; shift -= 5 {
		b = append(b, crockford[n>>shift&31])
	}
	return b
}

// writeDates ends a dated payload; fields adds what the type says of each night.
func writeDates(j *phpJSON, nights window, fields func(date)) {
	j.raw(`"dates":[`)
	for d := nights.from; d <= nights.to; d++ {
		j.comma(int(d-nights.from)).date(`{"date":`, d)
		fields(d)
		j.raw(`}`)
	}
	j.raw(`]}`)
}

func writeAvailability(j *phpJSON, p *property, nights window) {
	j.raw(`{"units":[`)
	for i, u := range p.units {
		if u.active {
			j.comma(i).int(`{"inventory_id":`, u.id).nullable(`,"external_unit_id":`, u.alias).raw(`}`)
		}
	}
	j.raw(`],`)
	writeDates(j, nights, func(d date) {
		units, scope := p.vacancy(d)
		j.int(`,"available_units":`, units).int(`,"total_units":`, p.activeUnits()).
			bool(`,"is_blocked":`, scope != "").nullable(`,"block_scope":`, scope)
	})
}

func writeRates(j *phpJSON, p *property, nights window) {
	extraAdult := roundPrice(p.price / 6)
	j.bool(`{"currency":"INR","gst_applicable":`, p.gst).raw(`,"price_includes_gst":false,"meal_plans":[`)
	if p.meals {
		j.int(`{"code":"CP","name":"Breakfast","price":`, extraAdult/2).
			int(`},{"code":"MAP","name":"Breakfast and lunch\/dinner","price":`, extraAdult).raw(`}`)
	}
	j.raw(`],`)
	writeDates(j, nights, func(d date) {
		source := "default"
		if p.night(d).price != 0 {
			source = "override"
		}
		j.int(`,"base_price":`, p.priceOn(d)).bool(`,"is_weekend":`, d.weekend()).
			string(`,"source":`, source).int(`,"base_guests":`, p.guests).
			int(`,"extra_adult_price":`, extraAdult).int(`,"extra_child_price":`, extraAdult/2)
	})
}

func writeRestrictions(j *phpJSON, p *property, nights window) {
	j.raw(`{`)
	writeDates(j, nights, func(d date) {
		n, scope := p.night(d), ""
		if n.stopSell {
			scope = "property"
		}
		j.int(`,"min_nights":`, int64(max(n.minNights, 1))).raw(`,"max_nights":30`).
			bool(`,"stop_sell":`, n.stopSell).nullable(`,"block_scope":`, scope)
	})
}

func writeInventory(j *phpJSON, p *property) {
	j.raw(`{"units":[`)
	for i, u := range p.units {
		j.comma(i).int(`{"inventory_id":`, u.id).nullable(`,"external_unit_id":`, u.alias).
			bool(`,"is_active":`, u.active).raw(`,"deleted":false}`)
	}
	j.raw(`]}`)
}

// writeProperty is a guess: no source describes this payload.
func writeProperty(j *phpJSON, p *property) {
	j.string(`{"name":`, p.name).string(`,"city":`, p.city).
		string(`,"timezone":`, "Asia/Kolkata").int(`,"max_guests":`, p.guests+2).
		raw(`,"check_in_time":"14:00","check_out_time":"11:00","is_active":true}`)
}

func writeBooking(j *phpJSON, b *booking) {
	origin, status := "doorloom", "confirmed"
	if b.externalID != "" {
		origin = "partner"
	}
	if b.cancelled {
		status = "cancelled"
	}
	j.int(`{"id":`, b.id).nullable(`,"external_booking_id":`, b.externalID).
		string(`,"origin":`, origin).int(`,"revision":`, b.revision).string(`,"status":`, status).
		date(`,"check_in":`, b.stay.from).date(`,"check_out":`, b.stay.to+1).
		string(`,"guest":{"name":`, b.guest).string(`,"mobile":`, b.mobile).
		rupees(`},"pricing":{"currency":"INR","total":`, b.paise).
		nullable(`},"notes":`, b.notes).raw(`}`)
}
