import {
  DndContext,
  PointerSensor,
  closestCenter,
  useDraggable,
  useDroppable,
  useSensor,
  useSensors,
} from '@dnd-kit/core';
import { SortableContext, arrayMove, useSortable } from '@dnd-kit/sortable';
import { CSS } from '@dnd-kit/utilities';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

const BOX = { border: '1px solid', margin: 4, padding: 8, background: 'white' };

function Stop({ id }) {
  const { setNodeRef, attributes, listeners, transform, transition } = useSortable({ id });
  return (
    <li ref={setNodeRef} style={{ ...BOX, transform: CSS.Transform.toString(transform), transition }}>
      <span {...attributes} {...listeners} style={{ cursor: 'grab' }}>
        ⠿
      </span>{' '}
      {id}
    </li>
  );
}

function Card({ id }) {
  const { setNodeRef, attributes, listeners, transform } = useDraggable({ id });
  return (
    <div
      ref={setNodeRef}
      {...attributes}
      {...listeners}
      style={{ ...BOX, transform: CSS.Translate.toString(transform) }}
    >
      {id}
    </div>
  );
}

function Column({ id, cards }) {
  return (
    <section ref={useDroppable({ id }).setNodeRef} style={{ ...BOX, width: 200, height: 200 }}>
      <h2>{id}</h2>
      {cards.map(card => (
        <Card key={card} id={card} />
      ))}
    </section>
  );
}

function Board() {
  const [stops, setStops] = useState(['Dover', 'Calais', 'Ostend', 'Hook']);
  const [cards, setCards] = useState({ 'Mend nets': 'Open', 'Paint hull': 'Open', 'Buy rope': 'Finished' });
  window.state = () => ({ stops, cards });
  const sensors = useSensors(useSensor(PointerSensor, { activationConstraint: { distance: 8 } }));
  const sort = ({ active, over }) =>
    over && setStops(arrayMove(stops, stops.indexOf(active.id), stops.indexOf(over.id)));
  const move = ({ active, over }) => over && setCards({ ...cards, [active.id]: over.id });
  const cardsIn = column => Object.keys(cards).filter(card => cards[card] === column);
  return (
    <>
      <DndContext sensors={sensors} collisionDetection={closestCenter} onDragEnd={sort}>
        <SortableContext items={stops}>
          <ol style={{ width: 300 }}>
            {stops.map(stop => (
              <Stop key={stop} id={stop} />
            ))}
          </ol>
        </SortableContext>
      </DndContext>
      <DndContext sensors={sensors} onDragEnd={move}>
        <div style={{ display: 'flex' }}>
          {['Open', 'Finished'].map(column => (
            <Column key={column} id={column} cards={cardsIn(column)} />
          ))}
        </div>
      </DndContext>
    </>
  );
}

createRoot(document.getElementById('app')).render(<Board />);
