package system

import "context"

// streaming is teamboard with each watch on a stream.
type streaming struct{ *Board }

func startTeamboardStream(ctx context.Context, b *base) (System, error) {
	board, err := startBoard(ctx, b, "")
	return streaming{board}, err
}

func (s streaming) Space(ctx context.Context, name string, agents int) (Space, error) {
	team, err := s.Team(ctx, name, agents)
	return streamingTeam{team}, err
}

type streamingTeam struct{ *Team }

// Watcher is the Go client's. It acks steers with its next call, and ends with ctx.
func (t streamingTeam) Watcher(ctx context.Context, agent int) (Watcher, error) {
	watcher, err := t.Agents[agent].Watch(ctx, "", "")
	var ack []string
	return func(context.Context) ([]string, error) {
		news, err := watcher.Next(ack...)
		ack = nil
		var values []string
		for _, change := range news.Changes {
			values = append(values, change.Preview)
		}
		for _, steer := range news.Steers {
			values = append(values, steer.Body)
			ack = append(ack, steer.ID)
		}
		return values, err
	}, err
}
