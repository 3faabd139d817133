<?php

namespace GodmodeStandIn;

/** Talks with the agent. It works only while someone waits for it, so that a test sees every state. */
class Chats
{
    /** Lists the chats. */
    public function list(array $args, array $options): void
    {
        $chats = isset($options['parent']) ? [] : get_option('godmode_chats', []);
        answer(['chats' => array_map(fn ($chat) => $this->summary($chat), array_values($chats))]);
    }

    /** Sends a message, which is the name that the site is to have. */
    public function send(array $args, array $options): void
    {
        $chat = isset($options['new']) ? ['chat_id' => wp_generate_uuid4(), 'turns' => []] : $this->find($args[0]);
        $text = $options['message'] === '-' ? stream_get_contents(STDIN) : $options['message'];
        $chat['turns'][] = ['role' => 'user', 'text' => $text, 'label' => $options['label']];
        answer($this->summary($this->save([...$chat, 'state' => 'working', 'name' => $text, 'decision' => null])));
    }

    /** Approves or denies the agent's plan. */
    public function answer(array $args, array $options): void
    {
        $chat = $this->find($args[0]);
        if ($chat['state'] !== 'waiting_for_input' || $options['input-id'] !== $this->card($chat)['input_id']) {
            answer(['error' => 'No such input is waited for.']);
        }
        $decision = isset($options['approve']) ? 'approved' : 'denied';
        answer($this->summary($this->save([...$chat, 'state' => 'working', 'decision' => $decision])));
    }

    /** Shows a chat's turns, or with --pending what it asks. */
    public function read(array $args, array $options): void
    {
        $chat = $this->find($args[0]);
        $start = isset($options['last']) ? -$options['last'] : ($options['after'] ?? -1) + 1;
        $shown = isset($options['pending'])
            ? ['pending' => $chat['state'] === 'waiting_for_input' ? [$this->card($chat)] : []]
            : ['turns' => array_slice($chat['turns'], $start)];
        answer([...$this->summary($chat), ...$shown]);
    }

    /** Waits until the agent asks or is done. A long plan is cut. */
    public function wait(array $args, array $options): void
    {
        $chat = $this->find($args[0]);
        if ($chat['state'] === 'working') {
            $chat = $this->save($this->work($chat));
        } else {
            sleep($options['timeout']);
        }
        $card = $this->card($chat);
        $shown = $chat['state'] === 'idle'
            ? ['digest' => end($chat['turns'])['text']]
            : ['pending' => [[...$card, 'plan' => substr($card['plan'], 0, 10)]]];
        answer([...$this->summary($chat), ...$shown]);
    }

    private function work(array $chat): array
    {
        if ($chat['decision'] === null) {
            return [...$chat, 'state' => 'waiting_for_input'];
        }
        $changed = $chat['decision'] === 'approved' && update_option('blogname', $chat['name']) ? ['blogname'] : [];
        $chat['turns'][] = ['role' => 'agent', 'text' => $changed ? 'Renamed.' : 'Left alone.', 'changed' => $changed];
        return [...$chat, 'state' => 'idle'];
    }

    private function card(array $chat): array
    {
        $inputId = 'input-' . count($chat['turns']);
        return ['chat_id' => $chat['chat_id'], 'input_id' => $inputId, 'plan' => "Rename the site to {$chat['name']}"];
    }

    private function summary(array $chat): array
    {
        return ['chat_id' => $chat['chat_id'], 'state' => $chat['state'], 'after' => count($chat['turns']) - 1];
    }

    private function find(string $id): array
    {
        return get_option('godmode_chats', [])[$id] ?? answer(['error' => 'There is no such chat.']);
    }

    private function save(array $chat): array
    {
        update_option('godmode_chats', [...get_option('godmode_chats', []), $chat['chat_id'] => $chat]);
        return $chat;
    }
}
